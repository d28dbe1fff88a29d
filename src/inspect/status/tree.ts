import { type ObjectRef, refKey } from "../../api/object.ts";
import { by, groupBy } from "../../util/collections.ts";
import { counted, listSome } from "../../util/text.ts";
import { nameWithin } from "../names.ts";
import { type Branch, endpoint, type Line, styled, tree } from "../output.ts";
import type { NotReady } from "../readiness.ts";
import { shareOf, type Usage } from "../usage.ts";
import type { NetworkOverview, Overview } from "./overview.ts";
import { wholePolicies } from "./policies.ts";

const BAR_WIDTH = 12;

/** `most` limits the interfaces of each Network, and the names of each cause. */
export function statusLines(overview: Overview, scope: string, max: number): Line[] {
  const { pools, nodes, networks, namespaces, unusedIPs, retainedIPs, notReady, hidden } = overview;
  const poolTrees = [...groupBy(pools, ({ pool }) => pool)].map(([name, families]) => ({
    line: [styled("bold", `IPPool ${name}`)],
    children: families.map((usage) => ({ line: [`${usage.family}  `, ...bar(usage)] })),
  }));
  const spare = unusedIPs.map((one) => `${refKey(one)} (${one.ip})`);
  const sections: Line[][] = [
    poolTrees.flatMap(tree),
    nodes.length > 0 ? [nodeLine(nodes), ...podLines(nodes)] : [],
    ...networks.map((network) => tree(networkTree(network, max))),
    networks.length === 0 ? [[`There are no Networks in ${scope}.`]] : [],
    namespaceLines(namespaces, max),
    spare.length > 0 ? [[styled("bold", "Unused IPs"), `  ${listSome(spare, max)}`]] : [],
    retainedIPs.length > 0 ? tree(retainedTree(retainedIPs, max)) : [],
    notReady.length > 0 ? problemLines(notReady, max) : [[styled("green", "Everything is Ready.")]],
    hidden.length > 0
      ? [[styled("dim", `You may not read ${hidden.join(", ")}, so those are left out.`)]]
      : [],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, at) => (at === 0 ? lines : [[], ...lines]));
}

function namespaceLines(namespaces: Overview["namespaces"], max: number): Line[] {
  return [...groupBy(namespaces, ({ network }) => network)].map(([network, some]) => [
    styled("bold", `Labelled for Network ${network}`),
    `  ${listSome(
      some.map(({ name }) => name),
      max,
    )}`,
    some.some(({ networkHidden }) => networkHidden)
      ? styled("dim", "  You may not read that Network, so it is left out.")
      : "",
  ]);
}

function retainedTree(addresses: Overview["retainedIPs"], max: number): Branch {
  const lines = addresses.map(({ ip, released, transferTo, ...holder }): Line => {
    const state = released
      ? styled("yellow", `released when the namespace ${holder.namespace} was deleted`)
      : `for the next IP ${refKey(holder)}`;
    return [`${ip}  `, state, transferTo ? `, waits to go to ${transferTo}` : ""];
  });
  const more = `${counted(lines.length - max, "more address", "more addresses")}; -o wide lists all`;
  const shown = lines.length > max ? [...lines.slice(0, max), [styled("dim", more)]] : lines;
  return { line: [styled("bold", "Retained addresses")], children: shown.map((line) => ({ line })) };
}

function bar(usage: Pick<Usage, "used" | "capacity">): Line {
  const share = Math.min(shareOf(usage), 1);
  // Only what is full looks full, and only what is empty looks empty.
  const cells =
    share === 1
      ? BAR_WIDTH
      : Math.min(Math.max(Math.round(share * BAR_WIDTH), Number(share > 1e-6)), BAR_WIDTH - 1);
  const colour = share > 0.9 ? "red" : share > 0.75 ? "yellow" : "green";
  return [
    styled(colour, "█".repeat(cells)),
    styled("dim", "░".repeat(BAR_WIDTH - cells)),
    ` ${size(usage.used)} of ${size(usage.capacity)}`,
  ];
}

function size(count: bigint): string {
  return count < 2n ** 33n ? count.toLocaleString("en") : `2^${Math.round(Math.log2(Number(count)))}`;
}

function nodeLine(nodes: Overview["nodes"]): Line {
  const named = (label: string, some: Overview["nodes"]): string[] =>
    some.length > 0 ? [`${label}: ${listSome(some.map(({ name }) => name))}`] : [];
  const facts = [
    `${nodes.filter(({ ready }) => ready).length} of ${nodes.length} Ready`,
    `Pods can join on ${nodes.filter(({ podsCanJoin }) => podsCanJoin?.status).length}`,
    ...named(
      "cordoned",
      nodes.filter(({ unschedulable }) => unschedulable),
    ),
    ...named(
      "drained",
      nodes.filter(({ drain }) => drain),
    ),
  ];
  return [styled("bold", "Nodes"), `  ${facts.join("; ")}`];
}

/** Nodes with one cause share a line. */
function podLines(nodes: Overview["nodes"]): Line[] {
  const closed = nodes.flatMap(({ name, podsCanJoin: pods }) =>
    pods?.status === false ? { name, cause: `${pods.reason}: ${pods.message}` } : [],
  );
  return [...groupBy(closed, ({ cause }) => cause)].map(([cause, some]) => [
    `  No Pods on ${listSome(some.map(({ name }) => name))}  `,
    styled("yellow", cause),
  ]);
}

function entry(
  kind: string,
  { name, ready }: { name: string; ready: boolean },
  ...facts: (string | undefined | false)[]
): Line {
  const mark = ready ? styled("green", "✓") : styled("red", "✗");
  return [mark, ` ${kind} `, styled("bold", name), ["", ...facts.filter(Boolean)].join("  ")];
}

function networkTree(network: NetworkOverview, max: number): Branch {
  const { ranges, stranded, peerings, gateways, balancers, services, policies, interfaces, overlapsCluster } =
    network;
  const named = <T extends ObjectRef>(member: T): T => ({ ...member, name: nameWithin(network, member) });
  const labels = ranges.map(({ subnet, family }) => (subnet ? `${family}, subnet ${subnet}` : family));
  const width = Math.max(0, ...labels.map(({ length }) => length));
  const shown =
    interfaces.length > max ? interfaces.toSorted(by(({ ready }) => ready)).slice(0, max) : interfaces;
  const leftOut = interfaces.length - shown.length;
  const leaves = (lines: Line[]): Branch[] => lines.map((line) => ({ line }));
  return {
    line: entry(
      "Network",
      { ...network, name: refKey(network) },
      network.id && `ID ${network.id}`,
      network.prefixes.join(", "),
    ),
    children: [
      ...leaves(ranges.map((usage, at) => [`${labels[at]?.padEnd(width)}  `, ...bar(usage)])),
      ...leaves(
        stranded.length > 0 ? [[styled("yellow", `outside its prefixes: ${listSome(stranded, max)}`)]] : [],
      ),
      ...leaves(overlapsCluster ? [[styled("yellow", `OverlapsCluster: ${overlapsCluster}`)]] : []),
      ...gateways.map(gatewayTree),
      ...leaves([
        ...balancers.map(named).map(balancerLine),
        ...services.slice(0, max).map(named).map(serviceLine),
        ...(services.length > max
          ? [[styled("dim", `${counted(services.length - max, "more Service")}; -o wide lists all`)]]
          : []),
        ...wholePolicies(policies)
          .map(named)
          .map((policy) =>
            entry(policy.madeFor?.kind ?? "NetworkPolicy", policy, counted(policy.targets, "target")),
          ),
        ...peerings.map(({ name, network: other, state }) =>
          entry("Peering", { name, ready: state === "Ready" }, `with ${other}`, state),
        ),
        ...shown.map(named).map(interfaceLine),
        ...(leftOut > 0 ? [[styled("dim", `${counted(leftOut, "more interface")}; -o wide lists all`)]] : []),
      ]),
    ],
  };
}

function gatewayTree(gateway: NetworkOverview["gateways"][number]): Branch {
  const { ips, served, requested, capacity, autoscaler } = gateway;
  const addresses = ips.map(({ ip, state }) => (state === "Active" ? ip : `${ip} (draining)`));
  const waiting = requested > served ? [styled("red", `, ${requested - served} waiting`)] : [];
  return {
    line: entry("NATGateway", gateway, listSome(addresses)),
    children: [
      { line: ["port blocks  ", ...bar({ used: BigInt(served), capacity: BigInt(capacity) }), ...waiting] },
      ...(autoscaler
        ? [{ line: entry("Autoscaler", autoscaler, `${autoscaler.min} to ${autoscaler.max} addresses`) }]
        : []),
    ],
  };
}

function balancerLine(balancer: NetworkOverview["balancers"][number]): Line {
  const { type, ips, ports, backends } = balancer;
  const served = ports.map(
    ({ protocol, port, endPort }) => `${port}${endPort ? `-${endPort}` : ""}/${protocol.toLowerCase()}`,
  );
  return entry(
    balancer.madeFor ? "LoadBalancer of Service" : "LoadBalancer",
    balancer,
    type,
    listSome(ips),
    listSome(served),
    `${backends.ready} of ${backends.total} backends ready`,
  );
}

function serviceLine({ name, clusterIPs, ports, endpoints }: NetworkOverview["services"][number]): Line {
  const served = ports.map(({ protocol, port }) => `${port}/${protocol.toLowerCase()}`);
  return entry(
    "Service",
    { name, ready: true },
    listSome(clusterIPs),
    listSome(served),
    counted(endpoints, "endpoint"),
  );
}

function interfaceLine(nic: NetworkOverview["interfaces"][number]): Line {
  const { ips, podIPs, prefixes, publicIPs, nat, node } = nic;
  const blocks = nat.map(({ ip, port, endPort }) => `NAT ${endpoint(ip, port)}-${endPort}`);
  return entry(
    nic.madeFor?.kind ?? "Interface",
    nic,
    listSome([...ips, ...prefixes]),
    podIPs && podIPs.length > 0 && `podIP ${listSome(podIPs)}`,
    node && `on ${node}`,
    ...publicIPs.map((ip) => `public ${ip}`),
    ...blocks,
  );
}

/** Objects with one cause share an entry, and those that need a person go first. */
function problemLines(problems: readonly NotReady[], max: number): Line[] {
  const known = problems.map((problem) => ({ ...problem, ...problem.madeFor }));
  const groups = groupBy(known.toSorted(by(({ stalled }) => !stalled)), ({ kind, reason, message }) =>
    [kind, reason, message].join(),
  );
  return [
    [styled("bold", `Not Ready (${problems.length})`)],
    ...[...groups.values()].flatMap(([first, ...others]): Line[] => {
      if (!first) return [];
      const reason = first.stalled
        ? styled("red", `Stalled, ${first.reason}`)
        : styled("yellow", first.reason);
      return [
        [`  ${first.kind} ${listSome([first, ...others].map(refKey), max)}`],
        ["    ", reason, `: ${first.message}`],
      ];
    }),
  ];
}
