// What a match that is not supported might have taken. Those requests must fail, and not fall to another rule.

import type { HTTPRouteMatch, ValueMatch } from "../../api/http-route.ts";
import { nonEmpty } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import type { Conditions, Match } from "../model.ts";
import { stemOfPath, stemOfPattern } from "../regex/stem.ts";
import { checkedName, checkedPair, firstOfEachName, inLowerCase, translateMatch } from "./matches.ts";

/** A match that takes all that this one might, and has at least its precedence. */
export function widenMatch({ path, method, headers = [], queryParams = [] }: HTTPRouteMatch): Match {
  return {
    ...widenPath(path),
    method,
    headers: widenConditions(inLowerCase(headers)),
    query: widenConditions(queryParams),
  };
}

function widenConditions(matches: readonly ValueMatch[]): Conditions | undefined {
  return nonEmpty(
    firstOfEachName(matches).map((match): Conditions[number] => {
      const exact = (match.type ?? "Exact") === "Exact" ? attempt(() => checkedPair(match)) : undefined;
      return exact ?? [attempt(() => checkedName(match.name)) ?? null, null];
    }),
  );
}

function widenPath({ type = "PathPrefix", value = "/" }: HTTPRouteMatch["path"] = {}): Match {
  if (type === "RegularExpression") return { path: stemOfPattern(value), isStem: true };
  const stem = stemOfPath(["Exact", "PathPrefix"].includes(type) ? value : "");
  return attempt(() => translateMatch({ path: { type, value } })) ?? { path: stem, isStem: true };
}
