// The list that a request goes down where the maps cannot decide. The first line that matches wins.

import { parseKey } from "../../api/object.ts";
import { by, getOrCreate, unique } from "../../util/collections.ts";
import { isWidened, type Match, type Share } from "../model.ts";
import { namespaceOfBackend } from "../names.ts";
import type { Candidate } from "../precedence.ts";
import { SEPARATORS } from "./bypasses.ts";
import { rolls, useBackend } from "./choice.ts";
import { END, FOLDING, foldedKeyOf, keyOf, withoutParameters } from "./keys.ts";
import type { Patterns } from "./patterns.ts";
import { argument, hex } from "./syntax.ts";

export const NOT_FOUND = "not_found";
export const UNSUPPORTED = "unsupported";

/** Gives the name of a backend, and then what says whose it is. */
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
  { bypassable, exceptions }: Record<"bypassable" | "exceptions", ReadonlySet<Candidate>>,
  backendOf: BackendOf,
  patterns: Patterns,
): { prepare: string[]; list: string[] } {
  const conditions = new Conditions(patterns);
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
    const shares = rolls(candidate.rule.shares).map(
      ({ share, dice }) =>
        `${useBackend(backendOf(candidate, share))} ${when([...testsFor(entry, conditions), ...dice])}`,
    );
    return [...closing, ...(exceptions.has(candidate) ? [unlessSameWhenFolded(entry)] : []), ...shares];
  };
  const unlessSameWhenFolded = (entry: Entry): string => {
    const tests = [`var(txn.path) -m sub ${SEPARATORS.join(" ")}`, ...testsFor(entry, conditions)];
    const isSame = conditions.nameOf(patterns.test(entry.candidate.match.pattern ?? "", "txn.folded", true));
    return `use_backend ${NOT_FOUND} ${when(tests)} !${isSame}`;
  };

  const linesOf = ({ entry, effect }: Step<Entry>): string[] => {
    if (effect === "serves") return serving(entry);
    if (effect === "fails") return [failing(entry)];
    const spellings =
      entry.candidate.match.pattern === undefined ? ["txn.folded"] : ["txn.folded", "txn.path"];
    return spellings.map((path) => `use_backend ${NOT_FOUND} ${when(testsFor(entry, conditions, path))}`);
  };
  const list = [
    ...entries.flatMap((ofSite) => stepsFor(ofSite, bypassable).flatMap(linesOf)),
    ...widened.map((entry) => failing(entry)),
  ];
  return {
    prepare: [
      `http-request set-var(txn.key) path,concat(${END}),hex`,
      ...(bypassable.size > 0
        ? [`http-request set-var(txn.folded_key) var(txn.folded),concat(${END}),hex`]
        : []),
      ...(exceptions.size > 0 && bypassable.size === 0 ? FOLDING : []),
      "http-request set-var(txn.dice) rand",
      ...conditions.lines,
      ...marks,
    ],
    list,
  };
}

/** Among paths of one length, in this order. The last is for other spellings of a guarded path. */
const EFFECTS = ["serves", "fails", "refuses"] as const;

export interface Step<E> {
  entry: E;
  effect: (typeof EFFECTS)[number];
}

/** Of one site, in the order in which a request meets them. */
export function stepsFor<E extends { candidate: Candidate }>(
  entries: readonly E[],
  bypassable: ReadonlySet<Candidate>,
): Step<E>[] {
  const steps = entries.flatMap((entry): Step<E>[] => {
    const isWide = isWidened(entry.candidate.match);
    const own: Step<E> = { entry, effect: isWide ? "fails" : "serves" };
    if (bypassable.has(entry.candidate)) return [own, { entry, effect: "refuses" }];
    return isWide ? [] : [own];
  });
  return steps.sort(
    by(
      ({ entry }) => !entry.candidate.match.isExact,
      ({ entry: { candidate }, effect }) =>
        -(effect === "refuses" ? withoutParameters(keyOf(candidate.match)) : keyOf(candidate.match)).length,
      // An expression comes before a prefix of its length, and so do its other spellings.
      ({ entry }) => entry.candidate.match.pattern === undefined,
      ({ effect }) => EFFECTS.indexOf(effect),
    ),
  );
}

/** With `respelled`, the match is folded, and its expression is tried on that variable. */
function testsFor(
  { site, candidate: { match } }: Entry,
  conditions: Conditions,
  respelled?: string,
): string[] {
  const { isStem, pattern, method, headers = [], query = [] } = match;
  return [
    `var(txn.site) -m int ${site.first}:${site.last}`,
    respelled
      ? `var(txn.folded_key) -m beg ${hex(foldedKeyOf(match), "latin1")}`
      : `${isStem ? "var(txn.path),hex" : "var(txn.key)"} -m beg ${hex(keyOf(match))}`,
    ...(method === undefined ? [] : [`method,hex -m str ${hex(method)}`]),
    ...headers.flatMap(([name, value]) => (name === null ? [] : conditions.onHeader(name, value))),
    ...query.flatMap(([name, value]) => (name === null ? [] : conditions.onParameter(name, value))),
    ...(pattern === undefined
      ? []
      : [conditions.patterns.test(pattern, respelled ?? "txn.path", Boolean(respelled))]),
  ];
}

type Value = NonNullable<Match["headers"]>[number][1];

/** Conditions get names, because a line may have only 64 words. */
class Conditions {
  readonly #tests = new Map<string, string>();
  readonly #variables = new Map<string, string>();
  readonly patterns: Patterns;

  constructor(patterns: Patterns) {
    this.patterns = patterns;
  }

  nameOf(test: string): string {
    return getOrCreate(this.#tests, test, () => `c${this.#tests.size}`);
  }

  onHeader(name: string, value: Value): string {
    if (value === null || typeof value === "string") return compared(`req.fhdr(${argument(name)})`, value);
    return this.patterns.test(value.pattern, this.#variableFor(`req.fhdr(${argument(name)},1)`));
  }

  /** An ACL on the fetch itself would match any repeat of a parameter, and only the first counts. */
  onParameter(name: string, value: Value): string {
    const variable = this.#variableFor(`urlp(${argument(name)}),url_dec(1)`);
    if (value === null || typeof value === "string") return compared(`var(${variable})`, value);
    return this.patterns.test(value.pattern, variable);
  }

  get lines(): string[] {
    return [
      ...[...this.#variables].map(([sample, variable]) => `http-request set-var(${variable}) ${sample}`),
      ...[...this.#tests].map(([test, name]) => `acl ${name} ${test}`),
    ];
  }

  #variableFor(sample: string): string {
    return getOrCreate(this.#variables, sample, () => `txn.value${this.#variables.size}`);
  }
}

const compared = (sample: string, value: string | null): string =>
  `${sample} -m ${value === null ? "found" : `bin ${hex(value)}`}`;
