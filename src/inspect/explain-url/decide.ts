// Which match a request comes to, by the same steps as a proxy's list.

import { bypassableIn, exceptionsIn, SEPARATORS } from "../../gateway/haproxy/bypasses.ts";
import { END, folded, foldedKeyOf, keyOf } from "../../gateway/haproxy/keys.ts";
import { namespaceOf, namespacesOf, type Step, stepsFor } from "../../gateway/haproxy/list.ts";
import { type Conditions, isWidened, type Match } from "../../gateway/model.ts";
import { type Candidate, type Site, sitesFor } from "../../gateway/precedence.ts";
import { accepts, compile } from "../../gateway/regex/dfa.ts";
import type { Request } from "./request.ts";

export interface Decision {
  candidate: Candidate;
  effect: Step<unknown>["effect"];
}

export function decide(all: readonly Site[], request: Request): Decision | undefined {
  const [sites, bypassable] = [sitesFor(all, request.host), bypassableIn(all)];
  const ranked = sites.flatMap(({ candidates }) => candidates);
  const step = sites
    .flatMap(({ candidates }) =>
      stepsFor(
        candidates.map((candidate) => ({ candidate })),
        bypassable,
      ),
    )
    .find(({ entry, effect }) => takes(entry.candidate.match, request, effect === "refuses"));
  const widened = ranked.filter(({ match }) => isWidened(match) && takes(match, request, false));
  if (!step) return widened[0] && { candidate: widened[0], effect: "fails" };

  const { candidate } = step.entry;
  const closes = (other: Candidate): boolean =>
    ranked.indexOf(other) < ranked.indexOf(candidate) && namespacesOf(candidate).includes(namespaceOf(other));
  const closing = step.effect === "serves" ? widened.find(closes) : undefined;
  if (closing) return { candidate: closing, effect: "fails" };
  const onlyLooksAlike =
    step.effect === "serves" &&
    exceptionsIn(all).has(candidate) &&
    SEPARATORS.some((one) => request.path.includes(one)) &&
    !accepts(compile(candidate.match.pattern ?? "", true), folded(request.path));
  return { candidate, effect: onlyLooksAlike ? "refuses" : step.effect };
}

function takes(match: Match, { method, path, headers, query }: Request, isRespelled: boolean): boolean {
  const { isStem, pattern } = match;
  const hasPath = isRespelled
    ? (folded(path) + END).startsWith(foldedKeyOf(match))
    : (isStem ? path : path + END).startsWith(keyOf(match));
  const spellings = isRespelled ? [folded(path), path] : [path];
  return (
    hasPath &&
    (pattern === undefined || spellings.some((one) => accepts(compile(pattern, isRespelled), one))) &&
    (match.method ?? method) === method &&
    holds(match.headers, headers, true) &&
    holds(match.query, query, false)
  );
}

function holds(conditions: Conditions = [], given: readonly [string, string][], mayRepeat: boolean): boolean {
  return conditions.every(([name, wanted]) => {
    const values = given.filter(([one]) => one === name).map(([, value]) => value);
    const [first] = values;
    if (name === null || first === undefined) return name === null;
    if (typeof wanted === "string") return mayRepeat ? values.includes(wanted) : first === wanted;
    return wanted === null || accepts(compile(wanted.pattern), first);
  });
}
