// A route as a Gateway serves it: one part for each combination of policies that its listeners and rules have.

import { groupBy, uniqueBy } from "../../util/collections.ts";
import { type Auth, type Limit, type Route, type Rule, readsRequests } from "../model.ts";
import { type Claim, holderIn } from "../policy/claims.ts";
import type { BoundRoute } from "./routes.ts";

/** The policies that hold a target or its sections. */
export interface Holders {
  auth: Claim<Auth>[];
  rateLimit: Claim<Limit[]>[];
}

interface Applying {
  auth?: Claim;
  rateLimit?: Claim;
}

const applyingTo = ({ auth, rateLimit }: Holders, section?: string): Applying => ({
  auth: holderIn(auth, section),
  rateLimit: holderIn(rateLimit, section),
});
const describe = ({ auth, rateLimit }: Applying): string => `${auth?.policy.key} ${rateLimit?.policy.key}`;

export function partsOf(bound: BoundRoute, own: Holders, gateway: string, inherited: Holders): Route[] {
  const { kind, key, parents, isUnsupported } = bound;
  const allHosts = uniqueBy(
    parents.flatMap((parent) => (parent.gateway === gateway ? parent.hosts : [])),
    ({ listener, hostname }) => `${listener} ${hostname}`,
  );
  if (!readsRequests(bound))
    return [{ kind, key, hosts: allHosts, rules: bound.rules, isClosed: isUnsupported || undefined }];

  const byListener = groupBy(allHosts, ({ listener }) => describe(applyingTo(inherited, listener)));
  return [...byListener.values()].flatMap((hosts) =>
    runsOf(bound.rules, own).map(({ firstRule, rules, inner }): Route => {
      const outer = applyingTo(inherited, hosts[0]?.listener);
      const mandatory = (claim?: Claim): string | undefined =>
        claim?.isOverridable ? undefined : claim?.policy.key;
      const atRoute = (which: keyof Applying): string | undefined =>
        (inner[which] ?? (mandatory(outer[which]) ? undefined : outer[which]))?.policy.key;
      const part = {
        kind,
        key,
        firstRule,
        hosts,
        rules,
        auth: atRoute("auth"),
        rateLimit: atRoute("rateLimit"),
      };
      if (isUnsupported) return { ...part, isClosed: true };
      return { ...part, gatewayAuth: mandatory(outer.auth), gatewayRateLimit: mandatory(outer.rateLimit) };
    }),
  );
}

interface Run {
  firstRule?: number;
  rules: Rule[];
  inner: Applying;
}

/** Only neighbours share a part, since the order of rules breaks ties. */
function runsOf(rules: readonly Rule[], own: Holders): Run[] {
  const runs: Run[] = [];
  for (const [at, rule] of rules.entries()) {
    const [inner, last] = [applyingTo(own, rule.name), runs.at(-1)];
    if (last && describe(last.inner) === describe(inner)) last.rules.push(rule);
    else runs.push({ firstRule: at || undefined, rules: [rule], inner });
  }
  return runs;
}
