// Connection tracking keeps translating a flow after its rule has gone. This finds the flows that must end.

import { groupBy, uniqueBy } from "../util/collections.ts";
import { canonicalAddress, parseAddress, tryParseAddress } from "../util/ip/address.ts";
import { has } from "../util/ip/intervals.ts";
import { covered } from "../util/ip/prefix.ts";
import { FIRST_VERDICT_MARK } from "./names.ts";
import type { RouterState, ServicePort, Vip, VipPort, Workload } from "./state.ts";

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
}

export function parseFlows(listing: string): TrackedFlow[] {
  return listing.split("\n").flatMap((line) => {
    const values = (key: string): string[] =>
      [...line.matchAll(new RegExp(` (?:${key})=(\\S+)`, "g"))].map(([, value = ""]) => value);
    const [source, destination, replySource, replyDestination] = values("src|dst").map(
      (text) => tryParseAddress(text) !== undefined && canonicalAddress(text),
    );
    if (!source || !destination || !replySource || !replyDestination) return [];
    const [port] = values("dport").map(Number);
    const [, replyPort] = values("dport|id").map(Number);
    const [, targetPort] = values("sport").map(Number);
    const [protocol = ""] = line.split(" ");
    return {
      protocol,
      source,
      destination,
      port,
      replySource,
      targetPort,
      replyDestination,
      replyPort,
      mark: Number(values("mark")[0] ?? 0),
    };
  });
}

/** All that flows may rely on. While none of it is lost, no flow needs a look. */
export function reliedOn({ workloads, blocks, vips, services, self }: RouterState): Set<string> {
  return new Set([
    ...workloads.flatMap(({ link, podIPs, prefixes, publicIPs }) => [
      link,
      ...[...podIPs, ...prefixes, ...publicIPs.map(({ ip }) => ip)].map((held) => `${link} ${held}`),
    ]),
    ...blocks
      .filter(({ mark }) => mark === self.mark)
      .map(({ ip, port, holder }) => `${ip} ${port} ${holder}`),
    ...vips.flatMap(({ address, part = 0, backends, buckets, ports }) =>
      [...backends, ...new Set(buckets), ...ports.map((entry) => JSON.stringify(entry))].map(
        (fact) => `${address} ${part} ${fact}`,
      ),
    ),
    ...services.flatMap(({ address, protocol, port, backends }) =>
      ["", ...(protocol === "UDP" ? backends.map((one) => JSON.stringify(one)) : [])].map(
        (fact) => `${address} ${protocol} ${port} ${fact}`,
      ),
    ),
  ]);
}

/** Filters for `conntrack --delete` that match the flows which `state` no longer backs. */
export function staleFlowFilters(flows: readonly TrackedFlow[], state: RouterState): string[][] {
  const byAddress = new Map(
    state.workloads.flatMap((workload) => [...workload.ips, ...workload.podIPs].map((ip) => [ip, workload])),
  );
  const routing = state.workloads.filter(({ prefixes }) => prefixes.length > 0);
  const workloadAt = (address: string): Workload | undefined =>
    byAddress.get(address) ?? routing.find(({ prefixes }) => has(covered(prefixes), parseAddress(address)));
  const vips = groupBy(state.vips, ({ address }) => address);
  const services = groupBy(state.services, ({ address }) => address);
  const blocks = groupBy(state.blocks, ({ holder }) => holder);

  function whyStale(flow: TrackedFlow): string[] | undefined {
    const { protocol, source, destination, replySource, replyDestination, replyPort, mark } = flow;
    const [caller, callee] = [workloadAt(source), workloadAt(replySource)];
    const parts = vips.get(destination) ?? [];
    const vip = parts.find((part) => entriesFor(part, flow).length > 0) ?? parts[0];
    const isUdp = protocol === "udp";

    const ports = services.get(destination);
    if (ports && flow.port && !reachesEndpoint(ports, flow))
      return [
        "--orig-dst",
        destination,
        "--reply-src",
        replySource,
        "--proto",
        protocol,
        "--orig-port-dst",
        String(flow.port),
      ];
    // What is left of a ClusterIP's flow may still have left through NAT.
    if (replySource !== destination && !ports) {
      // A TCP connection may finish on a backend that has left the balancer. UDP has no end to wait for.
      const isBacked = vip
        ? callee && (!isUdp || vip.backends.includes(replySource)) && listensOn(vip, flow)
        : callee?.publicIPs.some(({ ip }) => ip === destination);
      const service = vip && flow.port ? ["--proto", protocol, "--orig-port-dst", String(flow.port)] : [];
      return isBacked ? undefined : ["--orig-dst", destination, "--reply-src", replySource, ...service];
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
      return isBacked ? undefined : ["--orig-src", source, "--reply-dst", replyDestination];
    }
    if (mark > 0 && mark < FIRST_VERDICT_MARK && (!vip || (isUdp && !vip.buckets.includes(mark)))) {
      return ["--orig-dst", destination, "--proto", protocol, "--mark", String(mark)];
    }
    // The next holder of an address must not inherit the replies of the last.
    return caller || callee ? undefined : ["--orig-src", source, "--orig-dst", destination];
  }

  return uniqueBy(
    flows.map(whyStale).filter((filter) => filter !== undefined),
    (filter) => filter.join(" "),
  );
}

/** A TCP connection may finish on an endpoint that has left its Service. */
function reachesEndpoint(
  ports: readonly ServicePort[],
  { protocol, port, replySource, targetPort }: TrackedFlow,
): boolean {
  const served = ports.find((one) => one.protocol.toLowerCase() === protocol && one.port === port);
  const isListed = served?.backends.some(
    (one) => [one.ip, one.podIP].includes(replySource) && one.port === targetPort,
  );
  return served !== undefined && (protocol !== "udp" || isListed === true);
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
  return entriesFor(vip, flow).some((entry) => flow.protocol !== "udp" || leadsThere(entry));
}
