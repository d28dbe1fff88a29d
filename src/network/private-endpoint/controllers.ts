import { PRIVATE_ENDPOINT } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { EndpointService } from "../../api/endpoint-service.ts";
import { MAX_CONSUMERS, MAX_PRIVATE_ENDPOINTS } from "../../api/limits.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { networkKeyOf } from "../../api/member.ts";
import { Network } from "../../api/network.ts";
import { NetworkID } from "../../api/network-id.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NodeReport } from "../../api/node-report.ts";
import { keyNear, keyOf, parseKey, refKey, siblingKey } from "../../api/object.ts";
import { PrivateEndpoint } from "../../api/private-endpoint.ts";
import { conditionOf } from "../../api/schema/status.ts";
import { controllerOf } from "../../controller/children.ts";
import { type ConditionResult, met, pending, stalled, waiting } from "../../controller/condition-result.ts";
import type { Context } from "../../controller/context.ts";
import { controller } from "../../controller/controller.ts";
import { uidOf } from "../../controller/ledger/tenancy.ts";
import type { Reader } from "../../kube/reader.ts";
import { judgeNodes, liveReporters } from "../../node/reports.ts";
import { type NodeState, nodeStates } from "../../node/state.ts";
import { nonEmpty, unique } from "../../util/collections.ts";
import { familyOfText } from "../../util/ip/address.ts";
import { sameData } from "../../util/json.ts";
import { listSome } from "../../util/text.ts";
import { classOf } from "../cloud/classes.ts";
import { idsByHolder, networkNotFound } from "../members.ts";
import {
  endpointsOf,
  homeOf,
  IN_A_CLOUD,
  interfaceNameOf,
  MAX_NETWORKS_OF_A_CONSUMER,
  offersOf,
  offerTo,
  PLAN_READS,
  type Read,
} from "./plan.ts";
import { sourceRanges } from "./sources.ts";

/** Records on each NetworkID what its Network offers, and what it is connected to. */
export const endpointLedgerController = controller(Network, {
  name: "private-endpoint-ledger",
  reads: PLAN_READS,
  writes: [NetworkID],
  only: ({ spec }) => spec.className === undefined,
  debounceMs: 100,
  async reconcile(network, ctx) {
    const key = keyOf(network);
    const claim = ctx.list(idsByHolder, key).find(({ metadata }) => metadata.name === network.status.id);
    if (!claim) return;
    const [offers, endpoints] = [nonEmpty(offersOf(ctx, key, claim)), nonEmpty(endpointsOf(ctx, key, claim))];
    if (sameData([offers, endpoints], [claim.spec.offers, claim.spec.endpoints])) return;

    const isNewIn =
      <T>(old: readonly T[] = []) =>
      (entry: T) =>
        !old.some((one) => sameData(one, entry));
    const tenants = [
      ...(offers ?? []).filter(isNewIn(claim.spec.offers)).map(({ namespace }) => namespace),
      ...(endpoints ?? [])
        .filter(isNewIn(claim.spec.endpoints))
        .map(({ service }) => parseKey(service).namespace ?? ""),
    ];
    const services = [...(offers ?? []), ...(claim.spec.offers ?? [])].map(({ service }) =>
      keyNear(network, service),
    );
    await ctx.confirm((read) => {
      for (const name of unique(tenants)) read.get(Namespace, name, uidOf);
      for (const service of unique(services)) read.get(EndpointService, service, ({ spec }) => spec);
    });
    await ctx.update(NetworkID, { ...claim, spec: { ...claim.spec, offers, endpoints } });
  },
});

export const endpointServiceController = controller(EndpointService, {
  name: "endpoint-service",
  reads: [...PLAN_READS, NetworkID, NodeReport, nodeStates],
  conditions: ["Accepted", "Programmed"],
  debounceMs: 250,
  reconcile(service, ctx) {
    const home = homeOf(ctx, service);
    if (typeof home !== "string") return { status: {}, conditions: { Accepted: home, Programmed: home } };
    const all = ctx.list(idsByHolder, home, ({ spec }) => spec.offers ?? []).flat();
    const offers = all.filter((offer) => offer.service === service.metadata.name);
    const listed = unique(service.spec.consumers?.map(({ namespace }) => namespace) ?? []);
    const lapsed = offers.filter((offer) => offer.lapsed).map(({ namespace }) => namespace);
    const isFull = all.length >= MAX_CONSUMERS && offers.length < listed.length;
    const connections = offers.flatMap(({ namespace, networks = [] }) =>
      networks.map(({ slot }) => ({ namespace, sourceRanges: sourceRanges(slot) })),
    );
    // A consumer that has been removed must be gone from every node.
    const slots = all.flatMap(({ networks = [] }) => networks.map(({ slot }) => slot));
    const isRecorded = offers.every(({ namespace }) => listed.includes(namespace));
    const Programmed = isRecorded
      ? judgeNodes(ctx, home, liveReporters(ctx, home), ({ consumers = [] }) =>
          consumers.every((slot) => slots.includes(slot)),
        )
      : pending("Programming", "removing a consumer");
    const Accepted = isFull
      ? stalled(
          "TooManyConsumers",
          `its Network's services have more than ${MAX_CONSUMERS} consumers; remove some`,
        )
      : lapsed.length > 0
        ? stalled(
            "ConsentLapsed",
            `the namespace ${listSome(lapsed)} was deleted; remove it from spec.consumers, and add it again to admit a new one`,
          )
        : met("Accepted");
    return {
      status: { connected: connections.length, connections: nonEmpty(connections) },
      conditions: { Accepted, Programmed },
    };
  },
});

const OWN_LABEL = /^([^/]+\.)?netloom\.dev\//;

/** An interface on no Node holds each endpoint's address, and has its labels for policies to select. */
export const privateEndpointController = controller(PrivateEndpoint, {
  name: "private-endpoint",
  reads: [...PLAN_READS, NetworkID, NodeReport, nodeStates],
  writes: [NetworkInterface],
  conditions: ["Allocated", "Accepted", "Programmed"],
  async reconcile(endpoint, ctx) {
    const { metadata, spec } = endpoint;
    const problem = ctx.has(Network, networkKeyOf(endpoint))
      ? classOf(ctx, endpoint) && IN_A_CLOUD
      : networkNotFound(spec.networkRef.name);
    if (problem) {
      await confirmAddressChange(ctx, endpoint, undefined);
      return { status: {}, conditions: { Allocated: problem, Accepted: problem, Programmed: problem } };
    }

    const name = interfaceNameOf(metadata.name);
    // Admission trusts the labels of Netloom's own that the operator writes.
    const labels = Object.fromEntries(
      Object.entries(metadata.labels ?? {}).filter(([key]) => !OWN_LABEL.test(key)),
    );
    const draft = {
      metadata: { name, labels, annotations: { [PRIVATE_ENDPOINT]: metadata.name } },
      spec: { networkRef: spec.networkRef, ips: spec.ip === undefined ? undefined : [spec.ip] },
    };
    await ctx.own(NetworkInterface, {
      owner: endpoint,
      role: "private-endpoint",
      mode: "in-step",
      wanted: [draft],
    });
    const found = ctx.get(NetworkInterface, keyNear(endpoint, name));
    // That of an earlier endpoint of this name is about to go, with its address.
    const nic = found && controllerOf(found)?.uid === metadata.uid ? found : undefined;
    const { ips: held = [] } = nic?.status ?? {};
    const Allocated = held.length > 0 ? met("Allocated") : whyUnaddressed(nic);

    const link = linkOf(ctx, endpoint);
    const served = "state" in link ? held : held.filter((ip) => link.families.includes(familyOfText(ip)));
    const ips = nonEmpty(served.length > 0 ? served : held);
    const status = {
      ip: ips?.find((ip) => !spec.ip || familyOfText(ip) === familyOfText(spec.ip)) ?? ips?.[0],
      ips,
    };
    await confirmAddressChange(ctx, endpoint, status.ip);
    if ("state" in link) return { status, conditions: { Allocated, Accepted: link, Programmed: link } };
    const Programmed =
      served.length > 0
        ? judgeBothSides(ctx, endpoint, link)
        : waiting("NoAddress", "it and the service have no address of the same family");
    return { status, conditions: { Allocated, Accepted: met("Accepted"), Programmed } };
  },
});

/** Another operator may have written status from objects that this cache has yet to see. */
async function confirmAddressChange(
  ctx: Context<Network | NetworkInterface, never>,
  endpoint: PrivateEndpoint,
  ip: string | undefined,
): Promise<void> {
  const { metadata, status } = endpoint;
  if (status.ip === undefined || status.ip === ip) return;
  await ctx.confirm((read) => {
    read.get(Network, networkKeyOf(endpoint), ({ spec }) => spec);
    read.get(NetworkInterface, keyNear(endpoint, interfaceNameOf(metadata.name)));
  });
}

function whyUnaddressed(nic: NetworkInterface | undefined): ConditionResult {
  const condition = nic && conditionOf(nic, "Allocated");
  return condition
    ? waiting(condition.reason, condition.message)
    : pending("Allocating", "waiting for an address");
}

interface Link {
  provider: string;
  slot: number;
  families: string[];
}

function linkOf(read: Read, endpoint: PrivateEndpoint): Link | ConditionResult {
  const { metadata, spec } = endpoint;
  const service = refKey(spec.serviceRef);
  const entries = read
    .list(idsByHolder, networkKeyOf(endpoint), (claim) => claim.spec.endpoints ?? [])
    .flat();
  const entry = entries.find((one) => one.name === metadata.name && one.service === service);
  if (entry?.lapsed)
    return stalled(
      "ConsentLapsed",
      `the namespace ${spec.serviceRef.namespace} was deleted; to use a new one of that name, make another PrivateEndpoint`,
    );

  const found = offerTo(read, service, metadata.namespace);
  // It reads the same whether or not the service exists.
  if (!found)
    return waiting(
      "NotAccepted",
      `EndpointService ${service} does not exist, or is not offered to this namespace; its owner must list this namespace in spec.consumers`,
    );
  const { provider, offer } = found;
  if (provider === networkKeyOf(endpoint))
    return stalled("SameNetwork", "the service is in this very Network; connect to its balancer");
  const slot = offer.networks?.find(({ name }) => name === spec.networkRef.name)?.slot;
  if (slot === undefined || !entry?.provider)
    return pending(
      "Connecting",
      `if this lasts, the service or this Network has no room: a service takes ${MAX_NETWORKS_OF_A_CONSUMER} Networks of a namespace, and a Network ${MAX_PRIVATE_ENDPOINTS} endpoints`,
    );
  const familiesOf = ({ status }: LoadBalancer): string[] =>
    status.ips?.map(({ ip }) => familyOfText(ip)) ?? [];
  return {
    provider,
    slot,
    families: read.get(LoadBalancer, siblingKey(provider, offer.balancer ?? ""), familiesOf) ?? [],
  };
}

function judgeBothSides(
  read: Reader<NodeReport | NodeState>,
  endpoint: PrivateEndpoint,
  { provider, slot }: Link,
): ConditionResult {
  const own = networkKeyOf(endpoint);
  const near = judgeNodes(read, own, liveReporters(read, own), ({ endpoints = [] }) =>
    endpoints.includes(endpoint.metadata.name),
  );
  if (near.state !== "met") return near;
  const far = judgeNodes(read, provider, liveReporters(read, provider), ({ consumers = [] }) =>
    consumers.includes(slot),
  );
  // Where the provider runs is its own business.
  return far.state === "met" ? far : { ...far, message: "not in force on the provider's Nodes yet" };
}
