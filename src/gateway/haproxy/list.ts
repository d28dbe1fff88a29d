// The list that a request goes down where the maps cannot decide. The first line that matches wins.

import { parseKey } from "../../api/object.ts";
import { by, getOrCreate, unique } from "../../util/collections.ts";
import { isWidened, type Match, type Share } from "../model.ts";
import { namespaceOfBackend } from "../names.ts";
import type { Candidate } from "../precedence.ts";
import { END, foldedKeyOf, keyOf } from "./keys.ts";
import { argument, hex } from "./syntax.ts";

export const NOT_FOUND = "not_found";
export const UNSUPPORTED = "unsupported";

export type BackendOf = (candidate: Candidate, share: Share) => string;

/** A site's number, that of the last site within it, and its candidates that the list needs. */
export interface Listed {
  first: number;
  last: number;
  candidates: readonly Candidate[];
}

interface Entry {
  site: Listed;
  candidate: Candidate;
  /** The lowest has precedence. */
  rank: number;
}

export const namespaceOf = ({ route }: Candidate): string => parseKey(route.key).namespace ?? "";

/** Those whose unsupported matches may close it: its own, and those of its backends. */
export function namespacesOf(candidate: Candidate): string[] {
  const served = candidate.rule.shares.flatMap(({ backend }) => namespaceOfBackend(backend) ?? []);
  return unique([namespaceOf(candidate), ...served]);
}

/**
 * Takes the sites most specific first. A widened match has its rank only within its namespace. To others it yields,
 * except that a bypassable one keeps what a plain prefix would.
 */
export function listFor(
  sites: readonly Listed[],
  bypassable: ReadonlySet<Candidate>,
  backendOf: BackendOf,
): { prepare: string[]; list: string[] } {
  const conditions = new Conditions();
  const when = (tests: readonly string[]): string =>
    `if ${tests.map((test) => conditions.nameOf(test)).join(" ")}`;
  let rank = 0;
  const entries = sites.map((site) =>
    site.candidates.map((candidate): Entry => ({ site, candidate, rank: rank++ })),
  );
  const widened = entries.flat().filter(({ candidate }) => isWidened(candidate.match));

  // Each namespace's variable ends with the rank of its strongest widened match that the request meets.
  const variables = new Map<string, string>();
  const marks = widened.toReversed().map((entry) => {
    const name = getOrCreate(variables, namespaceOf(entry.candidate), () => `txn.widened${variables.size}`);
    return `http-request set-var(${name}) int(${entry.rank}) ${when(testsFor(entry, conditions))}`;
  });
  const failing = (entry: Entry, ...more: string[]): string =>
    `use_backend ${UNSUPPORTED} ${when([...more, ...testsFor(entry, conditions)])}`;

  const serving = (entry: Entry): string[] => {
    const { candidate } = entry;
    const closing = namespacesOf(candidate)
      .flatMap((namespace) => variables.get(namespace) ?? [])
      .map((name) => failing(entry, `var(${name}) -m int lt ${entry.rank}`));
    const total = candidate.rule.shares.reduce((sum, { weight }) => sum + weight, 0);
    let bound = 0;
    const shares = candidate.rule.shares.map((share) => {
      bound += share.weight;
      const dice = bound < total ? [`var(txn.dice),mod(${total}) -m int lt ${bound}`] : [];
      return `use_backend ${backendOf(candidate, share)} ${when([...testsFor(entry, conditions), ...dice])}`;
    });
    return [...closing, ...shares];
  };

  const stepsOf = (entry: Entry): Step[] => {
    const { match } = entry.candidate;
    const own = { match, key: keyOf(match) };
    const steps = isWidened(match) ? [] : [{ ...own, tier: 0, lines: serving(entry) }];
    if (!bypassable.has(entry.candidate)) return steps;
    if (isWidened(match)) steps.push({ ...own, tier: 1, lines: [failing(entry)] });
    const refusal = `use_backend ${NOT_FOUND} ${when(testsFor(entry, conditions, foldedPathTest))}`;
    return [...steps, { match, key: foldedKeyOf(match), tier: 2, lines: [refusal] }];
  };
  const list = [
    ...entries.flatMap((ofSite) =>
      ofSite
        .flatMap(stepsOf)
        .sort(longestFirst)
        .flatMap(({ lines }) => lines),
    ),
    ...widened.map((entry) => failing(entry)),
  ];
  return {
    prepare: [
      `http-request set-var(txn.key) path,concat(${END}),hex`,
      ...(bypassable.size > 0 ? [`http-request set-var(txn.folded) var(txn.folded),concat(${END}),hex`] : []),
      "http-request set-var(txn.dice) rand",
      ...conditions.lines,
      ...marks,
    ],
    list,
  };
}

interface Step {
  match: Match;
  key: string;
  /** Among paths of one length, rules that serve come before those that only refuse. */
  tier: number;
  lines: string[];
}

const longestFirst = by<Step>(
  ({ match }) => !match.isExact,
  ({ key }) => -key.length,
  ({ tier }) => tier,
);

const pathTest = (match: Match): string =>
  `${match.isStem ? "path,hex" : "var(txn.key)"} -m beg ${hex(keyOf(match))}`;
const foldedPathTest = (match: Match): string => `var(txn.folded) -m beg ${hex(foldedKeyOf(match))}`;

function testsFor(
  { site, candidate: { match } }: Entry,
  conditions: Conditions,
  onPath = pathTest,
): string[] {
  return [
    `var(txn.site) -m int ${site.first}:${site.last}`,
    onPath(match),
    ...(match.method === undefined ? [] : [`method,hex -m str ${hex(match.method)}`]),
    ...testsOf(match.headers, (name) => `req.fhdr(${argument(name)})`),
    ...testsOf(match.query, (name) => `var(${conditions.parameter(name)})`),
  ];
}

function testsOf(wanted: Match["headers"] = [], sampleOf: (name: string) => string): string[] {
  return wanted.flatMap(([name, value]) =>
    name === null ? [] : `${sampleOf(name)} -m ${value === null ? "found" : `bin ${hex(value)}`}`,
  );
}

/** Conditions get names, because a line may have only 64 words. */
class Conditions {
  readonly #tests = new Map<string, string>();
  readonly #parameters = new Map<string, string>();

  nameOf(test: string): string {
    return getOrCreate(this.#tests, test, () => `c${this.#tests.size}`);
  }

  /** An ACL on the fetch itself would match any repeat of a parameter, and only the first counts. */
  parameter(name: string): string {
    return getOrCreate(this.#parameters, name, () => `txn.query${this.#parameters.size}`);
  }

  get lines(): string[] {
    return [
      ...[...this.#parameters].map(
        ([name, variable]) => `http-request set-var(${variable}) urlp(${argument(name)}),url_dec(1)`,
      ),
      ...[...this.#tests].map(([test, name]) => `acl ${name} ${test}`),
    ];
  }
}
