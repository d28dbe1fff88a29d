// Connection tracking keeps translating a flow after its rule has gone. This finds the flows that must end.

import { SOURCE_PREFIXES } from "../network/private-endpoint/sources.ts";
import { groupBy, memoize } from "../util/collections.ts";
import { tryParseAddress } from "../util/ip/address.ts";
import { has, subtract } from "../util/ip/intervals.ts";
import { covered } from "../util/ip/prefix.ts";
import { FIRST_VERDICT_MARK } from "./names.ts";
import { type Feed, feed, listed } from "./rows.ts";
import type { BlockRun, RouterState, ServicePort, Vip, VipPort, Workload } from "./state.ts";

export interface TrackedFlow {
  protocol: string;
  source: string;
  destination: string;
  port?: number;
  replySource: string;
  /** The port that it was translated to. */
  targetPort?: number;
  replyDestination: string;
  /** The source port after translation, or an echo's ID. */
  replyPort?: number;
  mark: number;
  isAnswered: boolean;
}

const factsOfRun = ({ local }: BlockRun): string[] =>
  local.map(({ ip, port, holder }) => `${ip} ${port} ${holder}`);

function factsOfWorkload({ link, podIPs, prefixes, publicIPs }: Workload): string[] {
  return [
    link,
    ...[...podIPs, ...prefixes, ...publicIPs.map(({ ip }) => ip)].map((held) => `${link} ${held}`),
  ];
}

function factsOfService({ address, protocol, port, backends }: ServicePort): string[] {
  const endpoints = backends.map((one) => JSON.stringify(one));
  return ["", ...endpoints].map((fact) => `${address} ${protocol} ${port} ${fact}`);
}

/** All that flows may rely on. While none of it is lost, no flow needs a look. */
export function reliedOn({
  workloads,
  blockRuns,
  vips,
  services,
  endpoints,
  consumers,
}: RouterState): Feed<string>[] {
  const ofVips = vips.flatMap(({ address, part = 0, backends, buckets, ports }) =>
    [...backends, ...new Set(buckets), ...ports.map((entry) => JSON.stringify(entry))].map(
      (fact) => `${address} ${part} ${fact}`,
    ),
  );
  return [
    feed(workloads, factsOfWorkload),
    listed(ofVips),
    feed(blockRuns, factsOfRun),
    feed(services, factsOfService),
    listed([
      ...endpoints.map((one) => JSON.stringify(one)),
      ...consumers.map(({ slot, networkId }) => `${slot} ${networkId}`),
    ]),
  ];
}

const routedTo = memoize(({ prefixes }: Workload) => covered(prefixes));

/** Gives the test for a flow that `state` no longer backs. */
export function staleFlows(state: RouterState): (flow: TrackedFlow) => boolean {
  const byAddress = new Map(
    state.workloads.flatMap((workload) => [...workload.ips, ...workload.podIPs].map((ip) => [ip, workload])),
  );
  const routing = state.workloads.filter(({ prefixes }) => prefixes.length > 0);
  const workloadAt = (address: string): Workload | undefined =>
    byAddress.get(address) ?? routing.find((one) => has(routedTo(one), tryParseAddress(address) ?? -1n));
  const vips = groupBy(state.vips, ({ address }) => address);
  const services = groupBy(state.services, ({ address }) => address);
  const blocks = groupBy(
    state.blockRuns.flatMap(({ local }) => local),
    ({ holder }) => holder,
  );

  const endpoints = new Map(state.endpoints.map((endpoint) => [endpoint.address, endpoint]));
  const admitted = covered(state.consumers.flatMap(({ targets }) => targets.map(({ from }) => from)));
  const revoked = subtract(subtract(covered(SOURCE_PREFIXES), admitted), covered(state.prefixes));

  return (flow) => {
    const { source, destination, replySource, replyDestination, replyPort, mark } = flow;
    const [caller, callee] = [workloadAt(source), workloadAt(replySource)];
    const parts = vips.get(destination) ?? [];
    const vip = parts.find((part) => entriesFor(part, flow).length > 0) ?? parts[0];
    const hasLostRouter = !mayFinish(flow) && !vip?.buckets.includes(mark);

    const endpoint = endpoints.get(destination);
    if (endpoint) {
      const isSame = replySource === endpoint.target && replyDestination === endpoint.source;
      return !caller || !isSame || hasLostRouter;
    }
    // The next consumer to get a range must not inherit the connections of the last.
    if (vip && !caller && has(revoked, tryParseAddress(source) ?? -1n)) return true;

    const ports = services.get(destination);
    if (ports && flow.port && !reachesEndpoint(ports, flow)) return true;
    // What is left of a ClusterIP's flow may still have left through NAT.
    if (replySource !== destination && !ports) {
      const isBacked = vip
        ? callee && (mayFinish(flow) || vip.backends.includes(replySource)) && listensOn(vip, flow)
        : callee?.publicIPs.some(({ ip }) => ip === destination);
      return !isBacked;
    }
    const isInside = replyDestination === destination || caller?.ips.includes(replyDestination);
    if (replyDestination !== source && !isInside) {
      const held = caller ? [...caller.nat, ...(blocks.get(caller.name) ?? [])] : [];
      const isBacked =
        caller?.publicIPs.some(({ ip }) => ip === replyDestination) ||
        held.some(
          ({ ip, port, endPort }) =>
            ip === replyDestination && port <= (replyPort ?? port) && (replyPort ?? port) <= endPort,
        );
      return !isBacked;
    }
    if (mark > 0 && mark < FIRST_VERDICT_MARK && (!vip || hasLostRouter)) return true;
    // The next holder of an address must not inherit the replies of the last.
    return !caller && !callee;
  };
}

/**
 * A TCP connection may finish on a backend that has left. UDP has no end to wait for.
 * A connection that was never answered must go too, or the next one from its port would follow it there.
 */
const mayFinish = ({ protocol, isAnswered }: TrackedFlow): boolean => protocol !== "udp" && isAnswered;

function reachesEndpoint(ports: readonly ServicePort[], flow: TrackedFlow): boolean {
  const { protocol, port, replySource, targetPort } = flow;
  const served = ports.find((one) => one.protocol.toLowerCase() === protocol && one.port === port);
  const isListed = served?.backends.some(
    (one) => [one.ip, one.podIP].includes(replySource) && one.port === targetPort,
  );
  return served !== undefined && (isListed === true || mayFinish(flow));
}

function entriesFor({ ports }: Vip, { protocol, port: dialled = 0 }: TrackedFlow): VipPort[] {
  return ports.filter(
    ({ port, endPort = port, ...rest }) =>
      rest.protocol.toLowerCase() === protocol && port <= dialled && dialled <= endPort,
  );
}

function listensOn(vip: Vip, flow: TrackedFlow): boolean {
  const leadsThere = ({ targetPort = flow.port, only }: VipPort): boolean =>
    targetPort === flow.targetPort && only?.includes(flow.replySource) !== false;
  return entriesFor(vip, flow).some((entry) => mayFinish(flow) || leadsThere(entry));
}
