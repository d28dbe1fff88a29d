import { badRequest, unsupported } from "./errors.ts";

const COMPARISON = /^([\w./-]+)(==?|!=)(.*)$/;
const MEMBERSHIP = /^([\w./-]+) (in|notin) \((.*)\)$/;
const EXISTENCE = /^(!?)([\w./-]+)$/;

/** Whether an object is one that a list or a watch asks for. */
export function matcher(kind, namespace, { labelSelector, fieldSelector }) {
  const tests = [
    ({ metadata }) => !namespace || metadata.namespace === namespace,
    ...termsOf(labelSelector).map(labelTest),
    ...termsOf(fieldSelector).map((term) => fieldTest(kind, term)),
  ];
  return (object) => object !== undefined && tests.every((test) => test(object));
}

const termsOf = (selector) => (selector ? selector.split(/,(?![^(]*\))/).map((term) => term.trim()) : []);

function labelTest(term) {
  const [, key, operator, values] = COMPARISON.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (key) {
    const isNegated = ["!=", "notin"].includes(operator);
    return ({ metadata }) => values.split(/, */).includes(metadata.labels?.[key]) !== isNegated;
  }
  const [, not, name] = EXISTENCE.exec(term) ?? [];
  if (!name) throw unsupported(`the label selector ${term}`);
  return ({ metadata }) => (metadata.labels?.[name] === undefined) === Boolean(not);
}

function fieldTest({ selectableFields = [] }, term) {
  const [, field, operator, wanted] = COMPARISON.exec(term) ?? [];
  if (![".metadata.name", ".metadata.namespace", ...selectableFields].includes(`.${field}`))
    throw badRequest(`field label not supported: ${field}`);
  const valueIn = (object) => field.split(".").reduce((parent, key) => parent?.[key], object) ?? "";
  return (object) => (String(valueIn(object)) === wanted) !== (operator === "!=");
}
