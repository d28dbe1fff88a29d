import { refKey } from "../../api/object.ts";
import { getOrCreate, groupBy, unique } from "../../util/collections.ts";
import { counted, listSome } from "../../util/text.ts";
import { nameWithin } from "../names.ts";
import type { NetworkOverview, Overview } from "./overview.ts";

/** Past this, a Network's interfaces are drawn as one box. */
const MAX_INTERFACES = 20;

/** Mermaid takes few characters in an ID, so names are only ever labels. */
class Chart {
  readonly #ids = new Map<string, string>();

  id(...key: string[]): string {
    return getOrCreate(this.#ids, key.join(" "), () => `n${this.#ids.size}`);
  }
}

function label(...rows: (string | undefined)[]): string {
  const escaped = rows.flatMap((row) =>
    row ? row.replace(/[^\w .,:/-]/g, (sign) => `#${sign.charCodeAt(0)};`) : [],
  );
  return `"${escaped.join("<br/>")}"`;
}

export function toMermaid({ networks }: Overview): string {
  const chart = new Chart();
  const drawn = networks.map((network) => draw(chart, network));
  const lines = [
    "outside((Outside))",
    ...drawn.flatMap(({ boxes }) => boxes),
    ...unique(drawn.flatMap(({ edges }) => edges)),
    ...peerings(chart, networks),
    "classDef notReady stroke:#d33,stroke-width:2px,stroke-dasharray:4",
  ];
  return `flowchart LR\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

function draw(chart: Chart, network: NetworkOverview): { boxes: string[]; edges: string[] } {
  const { interfaces, gateways, balancers, policies } = network;
  const key = refKey(network);
  const isCrowded = interfaces.length > MAX_INTERFACES;
  const id = (kind: string, name: string): string =>
    chart.id(key, kind, isCrowded && kind === "nic" ? "" : name);
  const box = (kind: string, { name, ready }: { name: string; ready: boolean }, shape: string): string =>
    `  ${id(kind, name)}${shape}${ready ? "" : ":::notReady"}`;

  const crowd = { name: "", ready: interfaces.every(({ ready }) => ready) };
  const boxes = [
    ...(isCrowded
      ? [box("nic", crowd, `[${label(counted(interfaces.length, "interface"))}]`)]
      : interfaces.map((nic) => box("nic", nic, `[${label(nameWithin(network, nic), ...nic.ips)}]`))),
    ...gateways.map((one) =>
      box(
        "nat",
        one,
        `[/${label(
          `NAT ${one.name}`,
          listSome(
            one.ips.map(({ ip }) => ip),
            3,
          ),
        )}/]`,
      ),
    ),
    ...balancers.map((one) =>
      box("lb", one, `{{${label(`Balancer ${nameWithin(network, one)}`, listSome(one.ips, 3))}}}`),
    ),
    ...policies.map((one) =>
      box("policy", one, `>${label(`Policy ${nameWithin(network, one)}`, counted(one.targets, "target"))}]`),
    ),
  ];
  const edges = [
    ...interfaces.flatMap(({ name, nat, publicIPs }) => [
      ...nat.map(({ gateway }) => `${id("nic", name)} --> ${id("nat", gateway)}`),
      ...publicIPs.map((ip) => `outside <-->${isCrowded ? "" : `|${label(ip)}|`} ${id("nic", name)}`),
    ]),
    ...gateways.map(({ name }) => `${id("nat", name)} --> outside`),
    ...balancers.flatMap(({ name, type, selected }) => [
      ...(type === "Public" ? [`outside --> ${id("lb", name)}`] : []),
      ...selected.map((backend) => `${id("lb", name)} --> ${id("nic", backend)}`),
    ]),
  ];
  return {
    boxes: [
      `subgraph ${chart.id(key)}[${label(`${key} ${listSome(network.prefixes, 3)}`.trim())}]`,
      ...boxes,
      "end",
    ],
    edges,
  };
}

function peerings(chart: Chart, networks: readonly NetworkOverview[]): string[] {
  const shown = new Set(networks.map(refKey));
  const links = networks.flatMap((near) =>
    near.peerings.map((peering) => ({ ...peering, near: refKey(near) })),
  );
  const elsewhere = unique(links.map(({ network }) => network)).filter((key) => !shown.has(key));
  return [
    ...elsewhere.map((key) => `${chart.id(key)}([${label(key)}])`),
    ...[...groupBy(links, ({ near, network }) => [near, network].sort().join()).values()].flatMap(([link]) =>
      link
        ? `${chart.id(link.near)} ${link.state === "Ready" ? "<==>" : "-.->"}|${label(`peering ${link.state}`)}| ${chart.id(link.network)}`
        : [],
    ),
  ];
}
