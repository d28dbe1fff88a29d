// Whether the product has caught up with every write.

import { AuthPolicy } from "../../../src/api/auth-policy.ts";
import { ClusterNetworkPolicy } from "../../../src/api/cluster-network-policy.ts";
import { EndpointService } from "../../../src/api/endpoint-service.ts";
import { Gateway } from "../../../src/api/gateway-api.ts";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { isTerminating } from "../../../src/api/object.ts";
import { PrivateEndpoint } from "../../../src/api/private-endpoint.ts";
import { EndpointSlice, Pod, Service } from "../../../src/api/workloads.ts";
import { ENFORCED } from "../../../src/network/guardrails/controller.ts";
import { titleOf } from "../history.ts";
import { RIVALS, TENANTS, WORKLOADS } from "./estate.ts";
import { judge } from "./judge.ts";
import { whole } from "./manifests.ts";
import { appKey, nodeKey } from "./model.ts";
import { conditionIn } from "./tenants.ts";

const QUIET_MS = 250;

/** Each kind's condition, and the reasons for which the steps can leave it False. */
const EXPECTED = [
  [NetworkInterface, "Ready"],
  [NetworkPolicy, "Ready"],
  [NATGateway, "Ready"],
  [LoadBalancer, "Ready", /^No/],
  [EndpointService, "Ready", /NotFound$/],
  [PrivateEndpoint, "Ready", /^NotAccepted$/],
  [AuthPolicy, "Ready", /^TargetNotFound$/],
  [ClusterNetworkPolicy, ENFORCED],
  [Gateway, "Programmed"],
  [Pod],
  [Service],
];

async function listOf({ client }, kind) {
  const { items } = await client.list(whole(kind));
  return items.filter(({ metadata }) => !metadata.namespace || TENANTS.includes(metadata.namespace));
}

function busyLinks({ links }) {
  return [...links].flatMap(([name, { unwatched, wroteAt }]) => [
    ...unwatched.map((resource) => `${name} does not watch ${resource}`),
    ...(Date.now() - wroteAt < QUIET_MS ? [`${name} still writes`] : []),
  ]);
}

async function unreadyObjects(site) {
  const problemsOf = async ([kind, type, excuse]) =>
    (await listOf(site, kind)).flatMap((object) => {
      const title = titleOf({ ...object, kind: kind.name });
      if (isTerminating(object)) return `${title} is still being deleted`;
      const { status, reason, message } = conditionIn(object, type) ?? {};
      return !type || status === "True" || excuse?.test(reason) ? [] : `${title} is ${reason}: ${message}`;
    });
  return (await Promise.all(EXPECTED.map(problemsOf))).flat();
}

/** Kubernetes' own controller may be the one that is behind. */
async function staleServices(site) {
  const latest = (key) => site.tenants.timeline.latest(key);
  const slices = await listOf(site, EndpointSlice);
  return RIVALS.flatMap((tenant) => {
    const expected = WORKLOADS.filter((one) => one.tenant === tenant && one.isPod)
      .filter((pod) => latest(appKey(pod)).value === latest(`${tenant}/service`).value?.app)
      .flatMap((pod) => latest(nodeKey(pod)).object ?? []);
    const listed = slices
      .filter(({ metadata }) => metadata.namespace === tenant && metadata.name.startsWith("service-"))
      .flatMap(({ endpoints }) => endpoints ?? [])
      .map(({ targetRef, conditions }) => (conditions.ready ? targetRef.name : "unready"));
    return listed.sort().join() === expected.join() ? [] : { tenant, listed };
  });
}

async function staleSlices(site) {
  return (await staleServices(site)).map(
    ({ tenant, listed }) => `${tenant}'s Service has [${listed.join()}]`,
  );
}

/**
 * Edits that come just after the API server restarts can put the EndpointSlice controller into a backoff
 * of up to 1,000 seconds. An edit of the Service makes it retry at once.
 */
export async function resyncStaleServices(site) {
  const metadata = { annotations: { resync: new Date().toISOString() } };
  const resyncs = [];
  for (const { tenant } of await staleServices(site)) {
    if (!site.tenants.timeline.latest(`${tenant}/service`).value) continue;
    await site.client.patch(Service, { namespace: tenant, name: "service" }, { metadata });
    resyncs.push({ text: `${tenant}/service`, at: Date.now() });
  }
  return resyncs;
}

/** Gives what is not yet as the latest versions say, and the probes that showed it. */
export async function checkRest(site) {
  for (const look of [busyLinks, unreadyObjects, staleSlices]) {
    const problems = await look(site);
    if (problems.length > 0) return { problems };
  }
  const idle = await site.observe();
  if (idle.length > 0) return { problems: idle.map(({ id }) => `${id} does not run`) };
  const probes = await site.prober.do("sweep");
  const { problems } = judge(site.tenants.timeline.settled(), probes);
  return { problems: [...problems.map(({ text }) => text), ...busyLinks(site)], probes };
}
