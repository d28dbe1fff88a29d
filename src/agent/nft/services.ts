// ClusterIPs. The caller's router picks the endpoint, and sees both directions of the connection.
// All Services share a few maps, so an endpoint that comes or goes changes some elements and no rule.

import { unique } from "../../util/collections.ts";
import { hashOf, shortHash } from "../../util/hash.ts";
import { FIRST_VERDICT_MARK } from "../names.ts";
import type { RouterState, ServiceBackend, ServicePort } from "../state.ts";
import { stickyChoice } from "./affinity.ts";
import { addressSet, type Dialect, perFamily, quote, speaks } from "./syntax.ts";
import type { Table } from "./table.ts";

const WORKLOADS = quote("w*");

const keyOf = ({ address, protocol, port }: ServicePort): string =>
  `${address} . ${protocol.toLowerCase()} . ${port}`;
const keyType = ({ addr }: Dialect): string => `${addr} . inet_proto . inet_service`;
const dialled = ({ ip }: Dialect): string => `${ip} daddr . meta l4proto . th dport`;

/** With affinity an endpoint keeps its mark when others come and go. No routing rule matches a mark this high. */
function markOf({ affinitySeconds }: ServicePort, { ip }: ServiceBackend, at: number): number {
  return affinitySeconds ? FIRST_VERDICT_MARK + (hashOf(ip) % FIRST_VERDICT_MARK) : at;
}

function podIPSet(table: Table, dialect: Dialect, { podAddresses }: RouterState): string {
  return addressSet(
    table,
    "pod_ips",
    dialect,
    podAddresses.map(({ podIP }) => podIP),
  );
}

/** Matches a connection that was opened to a ClusterIP. There is none to match without Services. */
export function viaClusterIP(table: Table, { services }: RouterState): string[] {
  if (services.length === 0) return [];
  const addresses = unique(services.map(({ address }) => address));
  return perFamily(
    (dialect) =>
      `ct status dnat ct original ${dialect.ip} daddr ${addressSet(table, "cluster_ips", dialect, addresses)}`,
  );
}

export function endpointRules(table: Table, state: RouterState): string[] {
  if (state.services.length === 0) return [];
  return perFamily((dialect) => {
    const { ip, v, addr } = dialect;
    const served = state.services.filter(
      ({ address, backends }) => backends.length > 0 && speaks(dialect, address),
    );
    const dnatTo = (name: string, addressOf: (backend: ServiceBackend) => string | undefined): string => {
      const entries = served.flatMap((service) =>
        service.backends.flatMap((backend, at) => {
          const address = addressOf(backend);
          return address
            ? [
                [
                  `${keyOf(service)} . ${markOf(service, backend, at)}`,
                  `${address} . ${backend.port}`,
                ] as const,
              ]
            : [];
        }),
      );
      const map = table.map(name + v, `type ${keyType(dialect)} . mark : ${addr} . inet_service`, entries);
      return `dnat ${ip} addr . port to ${dialled(dialect)} . meta mark map ${map}`;
    };
    // A program may be bound to its podIP. But over UDP, one that is not answers from it only if the caller has a podIP too.
    const toPodIP = dnatTo("endpoint_pods", ({ podIP }) => podIP);
    const translate = table.chain(`endpoint${v}`, [
      `${ip} saddr ${podIPSet(table, dialect, state)} meta l4proto udp ${toPodIP}`,
      `meta l4proto tcp ${toPodIP}`,
      `meta l4proto { tcp, udp } ${dnatTo("endpoints", (backend) => backend.ip)}`,
      "drop",
    ]);
    const pick = (service: ServicePort): string => {
      const { backends, affinitySeconds } = service;
      if (!affinitySeconds)
        return table.chain(`one_of${v}_${backends.length}`, [
          `meta mark set numgen random mod ${backends.length} goto ${translate}`,
        ]);
      const name = `affinity_${shortHash(keyOf(service))}`;
      const marks = backends.map((backend, at) => markOf(service, backend, at));
      return table.chain(name, [
        `jump ${stickyChoice(table, `${name}_choice`, service, marks)}`,
        `goto ${translate}`,
      ]);
    };
    const picks = table.map(
      `services${v}`,
      `type ${keyType(dialect)} : verdict`,
      served.map((service) => [keyOf(service), `goto ${pick(service)}`]),
    );
    return `iifname ${WORKLOADS} ${dialled(dialect)} vmap ${picks}`;
  });
}

/** As in Kubernetes, a Service without endpoints refuses connections, so that its clients do not wait. */
export function refusalRules(table: Table, { services }: RouterState): string[] {
  if (services.length === 0) return [];
  return perFamily((dialect) => {
    const keys = services
      .filter(({ address, isRefused }) => isRefused && speaks(dialect, address))
      .map(keyOf);
    const isRefused = `${dialled(dialect)} ${table.set(`refused${dialect.v}`, `type ${keyType(dialect)}`, keys)}`;
    return [`${isRefused} meta l4proto tcp reject with tcp reset`, `${isRefused} reject`];
  });
}

/** Only Pods of the Network can answer a podIP, so every other workload sees the caller's address in the Network. */
export function podSourceRules(table: Table, state: RouterState): string[] {
  const local = new Set(state.workloads.flatMap(({ podIPs }) => podIPs));
  if (local.size === 0) return [];
  return perFamily((dialect) => {
    const { ip, v, addr } = dialect;
    const pairs = state.podAddresses.filter(({ podIP }) => local.has(podIP) && speaks(dialect, podIP));
    const map = table.map(
      `network_ips${v}`,
      `type ${addr} : ${addr}`,
      pairs.map((pair) => [pair.podIP, pair.ip]),
    );
    return `iifname ${WORKLOADS} ${ip} daddr != ${podIPSet(table, dialect, state)} snat ${ip} to ${ip} saddr map ${map}`;
  });
}
