// What the docs promise of a connection, worked out the slow and obvious way. It shares no code with the product.
// A way is a list of gates. Each gate is a function of `get`, which gives one version of a key.

import { BlockList } from "node:net";
import {
  CLUSTER_IPS,
  ENDPOINT_ADDRESS,
  GATEWAY_ADDRESS,
  OUTSIDE,
  PROXY,
  RIVALS,
  SERVICE_ADDRESSES,
  WORKLOADS,
} from "./estate.ts";

/** One address of those that a provider sees its consumers at. */
const TRANSLATED = "240.0.0.1";

export const nodeKey = ({ tenant, name }) => `${tenant}/node/${name}`;
export const appKey = ({ tenant, name }) => `${tenant}/app/${name}`;
const appOf = (get, party) => party.name && get(appKey(party));

function isWithin(cidr, address) {
  const [start, length] = cidr.split("/");
  const list = new BlockList();
  list.addSubnet(start, Number(length));
  return list.check(address);
}

const coversPort = ({ port }, probe) => !port || port.protocol === probe.protocol;
const byPriority = (policies) => policies.filter(Boolean).toSorted((a, b) => a.priority - b.priority);

/** `subject` is the workload whose rules these are, and `other` the far side as the subject sees it. */
function isAllowed(get, direction, subject, other, probe) {
  const hasApp = ({ app }) => other.tenant === subject.tenant && appOf(get, other) === app;
  const firstRule = (policies, matches) =>
    policies
      .flatMap(({ rules }) => rules)
      .find(
        ({ peer, ...rule }) =>
          coversPort(rule, probe) &&
          (!peer || (peer.cidr ? isWithin(peer.cidr, other.address) : matches(peer))),
      );
  const bearing = (keys, isSubject) =>
    byPriority(keys.map(get)).filter(
      (one) => one.direction === direction && isSubject(one) && (!one.app || one.app === appOf(get, subject)),
    );
  const guardrail = (tier) => {
    const keys = ["cluster/guardrail/0", "cluster/guardrail/1"];
    const policies = bearing(keys, (one) => one.tier === tier && one.namespace === subject.tenant);
    return firstRule(policies, ({ namespace }) => namespace === other.tenant)?.action;
  };

  const admin = guardrail("Admin");
  if (admin === "Accept" || admin === "Deny") return admin === "Accept";
  const own = bearing([`${subject.tenant}/policy/0`, `${subject.tenant}/policy/1`], () => true);
  const kubernetes = bearing([`${subject.tenant}/kubernetes/0`], () => subject.isPod);
  const rule =
    firstRule(own, hasApp) ??
    firstRule(
      kubernetes,
      (peer) => other.isPod && (peer.app ? hasApp(peer) : peer.namespace === other.tenant),
    );
  if (rule) return rule.action === "Allow";
  const onlyDenies = ({ rules }) => rules.length > 0 && rules.every(({ action }) => action === "Deny");
  return [...own, ...kubernetes].every(onlyDenies) && guardrail("Baseline") !== "Deny";
}

/** `role` is `consent` for a gate between tenants, and `pick` for one that only a new connection passes. */
const gate = (name, isOpen, more) => ({ name, isOpen, ...more });

const policyGate = (direction) => (subject, other, probe) =>
  subject === OUTSIDE
    ? []
    : gate(`${direction} of ${subject.id}`, (get) => isAllowed(get, direction, subject, other, probe), {
        subject,
      });
const egress = policyGate("Egress");
const ingress = policyGate("Ingress");

function peering(from, to) {
  if (from.tenant === to.tenant) return [];
  const names = (get, one, other) => get(`${one.tenant}/peering`) === other.tenant;
  return gate("the peering", (get) => names(get, from, to) && names(get, to, from), { role: "consent" });
}

const picked = (key, backend) =>
  gate(`the selector of ${key}`, (get) => get(key)?.app === appOf(get, backend), { role: "pick" });

const podsOf = (tenant) => WORKLOADS.filter((one) => one.tenant === tenant && one.isPod);
const way = (to, ...gates) => ({ to, gates: gates.flat() });
const direct = (from, to, probe, ...more) =>
  way(to, peering(from, to), ...more, egress(from, to, probe), ingress(to, from, probe));

function throughEndpoint(from, probe) {
  const consent = gate(
    "the private endpoint",
    (get) => get(`${from.tenant}/endpoint`) !== null && get("green/offer")?.consumers.includes(from.tenant),
    { role: "consent" },
  );
  return WORKLOADS.filter(({ tenant }) => tenant === "green").map((to) =>
    way(
      to,
      consent,
      picked("green/balancer", to),
      egress(from, { tenant: "green", address: ENDPOINT_ADDRESS }, probe),
      ingress(to, { tenant: from.tenant, address: TRANSLATED }, probe),
    ),
  );
}

function throughGateway(probe) {
  const routed = gate("the route", (get) => get("red/route")?.path === probe.path);
  const admitted = gate("the AuthPolicy", (get) => probe.hasKey || get("red/auth") === null);
  return podsOf("red").map((to) => direct(PROXY, to, probe, routed, admitted, picked("red/service", to)));
}

/** Every way that the probe could take under some rules. */
export function waysOf(from, probe) {
  const { host, podIPOf } = probe;
  const tenantWith = (addresses) => RIVALS.find((tenant) => addresses[tenant] === host);
  const backends = (tenant, build) => podsOf(tenant).map((to) => build(to, picked(`${tenant}/service`, to)));

  if (host === GATEWAY_ADDRESS) return throughGateway(probe);
  if (host === ENDPOINT_ADDRESS) return RIVALS.includes(from.tenant) ? throughEndpoint(from, probe) : [];
  if (host === OUTSIDE.address)
    return RIVALS.includes(from.tenant) ? [way(OUTSIDE, egress(from, OUTSIDE, probe))] : [];
  if (from === OUTSIDE)
    return backends(tenantWith(SERVICE_ADDRESSES), (to, pick) => way(to, pick, ingress(to, from, probe)));
  if (tenantWith(CLUSTER_IPS))
    return backends(tenantWith(CLUSTER_IPS), (to, pick) => direct(from, to, probe, pick));
  const holders = podIPOf
    ? podsOf(from.tenant).filter(({ id }) => id === podIPOf)
    : WORKLOADS.filter(({ address }) => address === host);
  return holders.map((to) => direct(from, to, probe));
}
