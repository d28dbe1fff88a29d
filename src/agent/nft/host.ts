import { SPECIAL_PREFIXES } from "../../ip/prefix.ts";
import { HOST_LINKS, hostLink } from "../names.ts";
import type { NodeSettings } from "../settings.ts";
import type { Uplinked } from "../state.ts";
import { vouchForProbes } from "./pod.ts";
import type { Dialect } from "./syntax.ts";
import { addressSet, perFamily, quote, rangeSet, speaks } from "./syntax.ts";
import { Table } from "./table.ts";

const ROUTERS = quote(`${HOST_LINKS}*`);

export interface HostState {
  /** The underlay addresses of all Nodes, and the other addresses that they have. */
  tunnelEnds: string[];
  nodeAddresses: string[];
  routers: Uplinked[];
  /** The cluster addresses of the Pods that the kubelet probes. */
  probed?: string[];
}

/** Keeps tenants away from the node and the cluster, and strangers away from the overlay. */
export function hostTable(state: HostState, settings: NodeSettings): Table {
  const table = new Table();
  const publicAddresses = state.routers.flatMap((router) => router.publicAddresses);
  const closed = [
    ...SPECIAL_PREFIXES,
    ...settings.closedPrefixes,
    ...state.tunnelEnds,
    ...state.nodeAddresses,
  ];
  const overlay = `udp dport ${settings.vxlanPort}`;
  const nodes = (dialect: Dialect): string => addressSet(table, "nodes", dialect, state.tunnelEnds);
  const sources = (dialect: Dialect): string =>
    table.set(
      `sources${dialect.v}`,
      `type ifname . ${dialect.addr}`,
      state.routers.flatMap((router) =>
        router.publicAddresses
          .filter((ip) => speaks(dialect, ip))
          .map((ip) => `${quote(hostLink(router.networkId))} . ${ip}`),
      ),
    );

  // A node may see one direction of a flow only, and kube-proxy drops what its tracking then calls invalid.
  table.chain(
    "untrack",
    [
      `iifname ${ROUTERS} notrack`,
      ...perFamily(
        (dialect) => `${dialect.ip} daddr ${addressSet(table, "public", dialect, publicAddresses)} notrack`,
      ),
    ],
    "filter hook prerouting priority raw",
  );
  table.chain(
    "input",
    [
      `iifname ${ROUTERS} drop`,
      ...perFamily(
        (dialect) =>
          `${overlay} iifname ${quote(settings.underlay)} ${dialect.ip} saddr ${nodes(dialect)} accept`,
      ),
      `${overlay} drop`,
    ],
    "filter hook input priority filter - 10",
  );
  table.chain(
    "forward",
    [
      // A Pod's packet would arrive there masqueraded as this Node's.
      ...perFamily((dialect) => `${overlay} ${dialect.ip} daddr ${nodes(dialect)} drop`),
      `iifname != ${ROUTERS} accept`,
      // A router's connection tracking goes on translating to an address for a moment after it is taken away.
      ...perFamily((dialect) => `iifname . ${dialect.ip} saddr != ${sources(dialect)} drop`),
      `oifname ${ROUTERS} accept`,
      `oifname != ${quote(settings.uplink)} drop`,
      ...perFamily((dialect) => `${dialect.ip} daddr ${rangeSet(table, "closed", dialect, closed)} drop`),
    ],
    "filter hook forward priority filter - 10",
  );
  vouchForProbes(table, state.probed ?? []);
  return table;
}
