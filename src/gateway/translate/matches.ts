import { HEADER_NAME } from "../../api/attached-policy.ts";
import type { HTTPRouteMatch, ValueMatch } from "../../api/http-route.ts";
import { nonEmpty } from "../../util/collections.ts";
import type { Conditions, Match } from "../model.ts";
import { compile } from "../regex/dfa.ts";
import { BadPattern } from "../regex/nfa.ts";
import { stemOfPattern } from "../regex/stem.ts";

/** A value of a rule that Netloom does not serve. */
export class Unsupported extends Error {}

/** Gateway API counts characters, and HAProxy would refuse that many wide ones. */
const MAX_VALUE_BYTES = 4096;
const MAX_NAME_LENGTH = 255;
const MAX_PATH_LENGTH = 1024;
const PATH = /^(\/([-\w.~!$&'()*+,;=:@]|%[\dA-Fa-f]{2})*)+$/;
const UNRESERVED = /[-\w.~]/;
/** Requests lose dot segments and double slashes before they are matched, and backends differ on the rest. */
const NEVER_MATCHED = /\/\/|\/\.\.?([/;]|$)|%(2F|5C|00)/;

export function translateMatch({ path, method, headers = [], queryParams = [] }: HTTPRouteMatch): Match {
  return { ...pathOf(path), method, headers: pairsOf(inLowerCase(headers)), query: pairsOf(queryParams) };
}

function pathOf({ type = "PathPrefix", value = "/" }: HTTPRouteMatch["path"] = {}): Match {
  if (type === "RegularExpression") {
    // A proxy also tries it without regard to case, to see whether a path is another spelling of a guarded one.
    checkedPattern(value, true);
    return { path: stemOfPattern(value), isStem: true, pattern: checkedPattern(value) };
  }
  if (type !== "Exact" && type !== "PathPrefix") throw new Unsupported(`path matches of type ${type}`);
  const normal = normalized(checkedPath(value));
  if (NEVER_MATCHED.test(normal)) throw new Unsupported(`the path ${value}, which has no clear meaning`);
  return type === "Exact" ? { path: normal, isExact: true } : { path: normal.replace(/\/$/, "") };
}

function checkedPattern(pattern: string, ignoresCase = false): string {
  try {
    compile(pattern, ignoresCase);
    return pattern;
  } catch (error) {
    throw error instanceof BadPattern ? new Unsupported(`a regular expression that ${error.message}`) : error;
  }
}

export function checkedPath(path: string): string {
  if (path.length > MAX_PATH_LENGTH)
    throw new Unsupported(`a path longer than ${MAX_PATH_LENGTH} characters`);
  if (!PATH.test(path))
    throw new Unsupported("a path that does not start with /, or has characters to escape");
  return path;
}

export function checkedName(name: string): string {
  if (!HEADER_NAME.test(name) || name.length > MAX_NAME_LENGTH)
    throw new Unsupported(`a name that is not an HTTP token of at most ${MAX_NAME_LENGTH} characters`);
  return name;
}

export function checkedPair({ name, value }: ValueMatch): [string, string] {
  if (value === "" || /\p{Cc}/u.test(value.replaceAll("\t", "")))
    throw new Unsupported(`a value of ${checkedName(name)} that is empty or has control characters`);
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES)
    throw new Unsupported(`a value of ${checkedName(name)} with more than ${MAX_VALUE_BYTES} bytes`);
  return [checkedName(name), value];
}

export function normalized(path: string): string {
  return path.replace(/%../g, (escaped) => {
    const character = String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
    return UNRESERVED.test(character) ? character : escaped.toUpperCase();
  });
}

export function inLowerCase(headers: readonly ValueMatch[]): ValueMatch[] {
  return headers.map((header) => ({ ...header, name: header.name.toLowerCase() }));
}

/** Of several with one name, the first counts. */
export function firstOfEachName(matches: readonly ValueMatch[]): ValueMatch[] {
  return matches.filter(({ name }, at) => matches.findIndex((other) => other.name === name) === at);
}

function pairsOf(matches: readonly ValueMatch[]): Match["headers"] {
  return nonEmpty(
    firstOfEachName(matches).map(({ type = "Exact", name, value }): Conditions[number] => {
      if (type === "RegularExpression") return [checkedName(name), { pattern: checkedPattern(value) }];
      if (type !== "Exact") throw new Unsupported(`header and query matches of type ${type}`);
      return checkedPair({ name, value });
    }),
  );
}
