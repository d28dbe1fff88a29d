import { createHash } from "node:crypto";
import type { Direction } from "../../api/network-policy.ts";
import type { Allowance } from "../../network/policy/flatten.ts";
import { PROTOCOLS, type Protocol } from "../../network/policy/services.ts";
import { FIRST_VERDICT_MARK } from "../names.ts";
import type { Filter, RouterState } from "../state.ts";
import { viaClusterIP } from "./services.ts";
import { addressRanges, type Dialect, dialectOf, perFamily, portRange, quote } from "./syntax.ts";
import type { Table } from "./table.ts";

export const DENIED = { Ingress: "ingress_denied", Egress: "egress_denied" } as const;

/** Where a connection has its other party and its port. */
interface Seen {
  side: "original" | "reply";
  party: "saddr" | "daddr";
  port: string;
}

/** Egress goes by what was dialled; ingress by the port that the workload sees. */
const SEEN: Record<Direction, Seen> = {
  Ingress: { side: "original", party: "saddr", port: "ct reply proto-src" },
  Egress: { side: "original", party: "daddr", port: "ct original proto-dst" },
};

/** A ClusterIP only stands for its endpoints, so egress goes by the one that was picked. */
const ENDPOINT: Seen = { side: "reply", party: "saddr", port: "ct reply proto-src" };

/** A set of pairs is slow to change once it is large. */
const MAX_RANGES_IN_A_PRODUCT = 2;

/** `meta l4proto` cannot be part of a range lookup, so each protocol has a set of its own. */
const PROTOCOL_MATCH: Record<Protocol, string> = {
  TCP: "tcp",
  UDP: "udp",
  SCTP: "sctp",
  ICMP: "{ icmp, icmpv6 }",
  Other: "!= { tcp, udp, sctp, icmp, icmpv6 }",
};

/**
 * A connection that was allowed carries this mark, and is not judged again. It is a hash of all that the verdict
 * depends on, so a change cuts the flows that it forbids in the very transaction that makes it.
 */
export function verdictMark(table: Table, { workloads, filters }: RouterState): number {
  const hash = createHash("sha256").update(
    JSON.stringify(workloads.map(({ link, prefixes, filters: names }) => [link, prefixes, names])),
  );
  const isOfFilter = (name: string): boolean => filters.some((filter) => name.startsWith(filter.name));
  for (const [name, { rules }] of table.chains) if (isOfFilter(name)) hash.update(rules.join());
  for (const [name, { elements = [] }] of table.sets)
    if (isOfFilter(name)) hash.update([name, ...elements].join());
  return FIRST_VERDICT_MARK + (hash.digest().readUInt32BE() % FIRST_VERDICT_MARK);
}

/** Judges a packet of either direction by the connection that it belongs to. */
export function policyRules(table: Table, state: RouterState): string[] {
  const { workloads, filters } = state;
  const toServices = viaClusterIP(table, state);
  for (const filter of filters) addFilter(table, filter, filter.direction === "Egress" ? toServices : []);
  const targets = (direction: Direction): string => {
    table.counter(DENIED[direction]);
    const entries = workloads.flatMap(({ link, filters: { [direction]: name } }) =>
      name ? [[quote(link), `jump ${name}`] as const] : [],
    );
    return table.map(`${direction.toLowerCase()}_targets`, "type ifname : verdict", entries);
  };
  const [egress, ingress] = [targets("Egress"), targets("Ingress")];
  return [
    `ct direction original iifname vmap ${egress}`,
    `ct direction original oifname vmap ${ingress}`,
    `ct direction reply oifname vmap ${egress}`,
    `ct direction reply iifname vmap ${ingress}`,
  ];
}

function addFilter(
  table: Table,
  { name, direction, allowed, through }: Filter,
  toServices: readonly string[],
): void {
  const detours = through.flatMap((path, at) => {
    const chain = table.chain(
      `${name}_via${at}`,
      allowRules(table, `${name}_via${at}`, direction, path.allowed),
    );
    return path.addresses.map(
      (address) => `ct status dnat ct original ${dialectOf(address).ip} daddr ${address} goto ${chain}`,
    );
  });
  const byEndpoint = toServices.map(
    (match) =>
      `${match} goto ${table.chain(`${name}_service`, allowRules(table, name, direction, allowed, ENDPOINT))}`,
  );
  table.chain(name, [...detours, ...byEndpoint, ...allowRules(table, name, direction, allowed)]);
}

function allowRules(
  table: Table,
  name: string,
  direction: Direction,
  allowed: readonly Allowance[],
  seen = SEEN[direction],
): string[] {
  const narrow = allowed.filter(({ addresses }) => addresses.length <= MAX_RANGES_IN_A_PRODUCT);
  const wide = allowed.filter(({ addresses }) => addresses.length > MAX_RANGES_IN_A_PRODUCT);
  return [
    ...PROTOCOLS.flatMap((protocol) =>
      perFamily((dialect) => productRule(table, name, seen, narrow, protocol, dialect)),
    ),
    ...wide.flatMap((allowance, at) =>
      perFamily((dialect) => wideRules(table, `${name}_wide${at}_`, seen, allowance, dialect)),
    ),
    `${table.counter(DENIED[direction])} drop`,
  ];
}

const hasPorts = (protocol: Protocol): boolean => protocol !== "ICMP" && protocol !== "Other";

/** One lookup among pairs of addresses and ports, however many allowances there are. */
function productRule(
  table: Table,
  name: string,
  { side, party, port }: Seen,
  allowed: readonly Allowance[],
  protocol: Protocol,
  dialect: Dialect,
): string[] {
  const elements = allowed.flatMap(({ addresses, ports }) =>
    ports
      .filter((range) => range.protocol === protocol)
      .flatMap((range) =>
        addressRanges(dialect, addresses).map((from) =>
          hasPorts(protocol) ? `${from} . ${portRange(range)}` : from,
        ),
      ),
  );
  if (elements.length === 0) return [];
  const type = hasPorts(protocol) ? `${dialect.addr} . inet_service` : dialect.addr;
  const set = table.set(
    `${name}_${protocol.toLowerCase()}${dialect.v}`,
    `type ${type}; flags interval`,
    elements,
  );
  const key = `ct ${side} ${dialect.ip} ${party}${hasPorts(protocol) ? ` . ${port}` : ""}`;
  return [`${dialect.nfproto} meta l4proto ${PROTOCOL_MATCH[protocol]} ${key} ${set} return`];
}

/** Many addresses get a set of their own, which all of their ports share. */
function wideRules(
  table: Table,
  name: string,
  { side, party, port }: Seen,
  { addresses, ports }: Allowance,
  dialect: Dialect,
): string[] {
  const elements = addressRanges(dialect, addresses);
  if (elements.length === 0) return [];
  // Single addresses can come and go one by one, while a set of ranges is refilled whole.
  const sets = [
    table.set(
      `${name}ips${dialect.v}`,
      `type ${dialect.addr}`,
      elements.filter((element) => !element.includes("-")),
    ),
    table.set(
      `${name}ranges${dialect.v}`,
      `type ${dialect.addr}; flags interval`,
      elements.filter((element) => element.includes("-")),
    ),
  ];
  return PROTOCOLS.flatMap((protocol) => {
    const ranges = ports.filter((range) => range.protocol === protocol).map(portRange);
    if (ranges.length === 0) return [];
    const onPorts = hasPorts(protocol) ? ` ${port} { ${ranges.join(", ")} }` : "";
    return sets.map(
      (set) =>
        `${dialect.nfproto} meta l4proto ${PROTOCOL_MATCH[protocol]}${onPorts} ct ${side} ${dialect.ip} ${party} ${set} return`,
    );
  });
}
