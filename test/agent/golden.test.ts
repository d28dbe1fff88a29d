// Resources to a desired state, and that to rules, links and routes. `npx vitest run test/agent/golden -u` rewrites the files.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { checkKey, checkResults } from "../../src/agent/health/results.ts";
import { entryChanges } from "../../src/agent/ip/changes.ts";
import { spell } from "../../src/agent/ip/entries.ts";
import { hostEntries } from "../../src/agent/ip/host.ts";
import { routerEntries, routerLinks } from "../../src/agent/ip/router.ts";
import { hostTable } from "../../src/agent/nft/host.ts";
import { nodeGuard, podGuard } from "../../src/agent/nft/pod.ts";
import { routerTable } from "../../src/agent/nft/router.ts";
import { Ruleset } from "../../src/agent/nft/ruleset.ts";
import { KINDS } from "../../src/api/kinds.ts";
import { formatAddress } from "../../src/util/ip/address.ts";
import { truncate } from "../../src/util/text.ts";
import { AgentModel } from "../support/agent.ts";
import { stored } from "../support/property.ts";

const SETTINGS = {
  name: "node-1",
  address: "192.0.2.1",
  underlay: "eth0",
  uplink: "eth1",
  hostAddresses: [],
  mtu: 1450,
  vxlanPort: 14_789,
  closedPrefixes: ["10.0.0.0/8"],
  netnsPrefix: "netloom",
};
const CLOSED = {
  always: ["10.244.0.0/16", "192.0.2.0/30", "198.51.100.102/32"],
  unlessReply: ["10.0.0.0/8", "fc00::/7"],
};

function scope(edit = (objects) => objects) {
  const manifests = parseAllDocuments(
    readFileSync(new URL("golden/resources.yaml", import.meta.url), "utf8"),
  ).map((document) => document.toJS());
  const all = edit(manifests).map(({ kind, name, spec, ...rest }) =>
    stored(
      KINDS.find((known) => known.name === kind),
      name,
      spec,
      { generation: 1, ...rest },
    ),
  );
  const model = new AgentModel(all, CLOSED);
  model.publish(checkResults, checkKey("test/prod", "web", "web-1"), true);
  return model.desired;
}

const golden = (name, lines) => expect(`${lines.join("\n")}\n`).toMatchFileSnapshot(`golden/${name}`);
const scriptFor = (table) => new Ruleset().scriptFor(table);
const entriesOf = (state) =>
  routerEntries(state).flatMap(({ items, rowsAt }) => items.flatMap((_, at) => rowsAt(at)));
const { router, announces } = scope();
const POD = {
  link: "eth0",
  mac: "0a:58:0a:f4:01:02",
  addresses: [
    { ip: "10.244.1.2", node: "10.244.1.1" },
    { ip: "fd00:244:1::2", node: "fd00:244:1::1" },
  ],
  linkLocal: ["fe80::858:aff:fef4:102"],
  dns: ["10.96.0.10"],
  apiServer: [{ ip: "10.96.0.1", port: 443, protocol: "tcp" }],
  probePorts: [8081],
  openPorts: [8080],
};

test("the rules at both ends of a Pod's link to the cluster", () =>
  golden("pod.nft", [...podGuard(POD, true), "# on the node", ...nodeGuard(POD, "veth1", true).script]));

test("the desired state", () => {
  const readable = (key, value) =>
    typeof value === "bigint" ? formatAddress(value) : key === "buckets" ? [...new Set(value)].sort() : value;
  return golden("desired.txt", [
    stringify(JSON.parse(JSON.stringify({ router, announces }, readable))).trimEnd(),
  ]);
});

test("a router's rules", () =>
  golden(
    "router.nft",
    scriptFor(routerTable(router)).map((line) => truncate(line, 400)),
  ));

test("a router's links and routes", () =>
  golden("router.ip", [
    ...routerLinks(router, SETTINGS).flatMap(({ inside, ...link }) => [
      JSON.stringify(link),
      ...(inside?.entries.map((entry) => `  ${spell(entry)}`) ?? []),
    ]),
    ...entriesOf(router).map(spell),
  ]));

test("the node's own rules and routes", () => {
  const routers = [{ ...router, announces }];
  return golden("host.txt", [
    ...scriptFor(
      hostTable(
        { tunnelEnds: ["192.0.2.1", "192.0.2.2"], closed: CLOSED.always, routers, pods: [POD] },
        SETTINGS,
      ),
    ),
    ...hostEntries(routers[0], SETTINGS).map(spell),
    "# with --export-table",
    ...hostEntries(routers[0], { ...SETTINGS, exportTable: 200 }).map(spell),
  ]);
});

test("a change is only its difference, and no change is nothing", () => {
  const after = scope((objects) => objects.filter(({ name }) => name !== "vpn")).router;
  const ruleset = new Ruleset();
  ruleset.scriptFor(routerTable(router));
  expect(ruleset.scriptFor(routerTable(scope().router))).toEqual([]);
  const { remove, add } = entryChanges(entriesOf(router), entriesOf(after));
  return golden("change.txt", [
    ...ruleset.scriptFor(routerTable(after)),
    ...remove.map((entry) => `delete ${spell(entry)}`),
    ...add.map(spell),
  ]);
});

test("an address that status shows, but that the ledger gives to another namespace, is not taken in", () => {
  const toStranger = (object) =>
    object.kind === "IPAddress"
      ? { ...object, spec: { ...object.spec, claimRef: { ...object.spec.claimRef, namespace: "other" } } }
      : object;
  const robbed = scope((objects) => objects.map(toStranger));
  expect(router.publicAddresses).toHaveLength(3);
  expect([
    robbed.router.publicAddresses,
    robbed.announces,
    robbed.router.workloads.flatMap(({ nat, publicIPs }) => [...nat, ...publicIPs]),
  ]).toEqual([[], [], []]);
});
