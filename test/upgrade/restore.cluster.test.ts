import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, onTestFinished } from "vitest";
import { Gateway } from "../../src/api/gateway-api.ts";
import { IP } from "../../src/api/ip.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkID } from "../../src/api/network-id.ts";
import { RetainedIP } from "../../src/api/retained-ip.ts";
import { inspect, list } from "../support/cli.ts";
import { ledgerProblems, recordedHoldings, shownHoldings } from "../support/invariants.ts";
import { privateCluster } from "../support/private-cluster.ts";
import { World } from "../support/world.ts";
import { BACKUP } from "./backup.ts";
import { LEDGER, lacking, spelt } from "./holdings.ts";

const test = base.extend({ cluster: privateCluster });
const LAGGING = ["networkids", "ipaddresses", "addressblocks"];
const itemsIn = (file) => JSON.parse(readFileSync(join(BACKUP, file), "utf8")).items;
const peersOf = (snapshot) => snapshot.get(NetworkID).map(({ spec }) => spec.peers);

test("the last release's backup restores with the same addresses, IDs, port blocks and peers", async ({
  cluster,
}) => {
  const world = new World(cluster.kubeconfig);
  onTestFinished(() => world.close({ isEmpty: true }));
  const create = (items) => cluster.kubectl(["create", "-f", "-"], { input: list(...items) });
  const [ledger, others] = ["ledger.json", "kubernetes.json"].map(itemsIn);
  const saved = new Map(LEDGER.map((kind) => [kind, ledger.filter((one) => one.kind === kind.name)]));
  const held = spelt(recordedHoldings(saved));
  world.namespace = await world.newNamespace();
  // The operator sees the holders come back before their claims.
  const proxy = await world.newProxy();
  world.startOperator({ access: proxy.access });
  await world.settle();
  const catchUps = LAGGING.map((resource) => proxy.holdWatches(resource));
  const from = proxy.requests.length;

  await create(others.filter(({ kind }) => kind === "Namespace"));
  const files = ["ledger.json", "holders.json"].map((file) => `--filename=${join(BACKUP, file)}`);
  // The operator may make a child before kubectl reaches it.
  const refusals = await cluster.kubectl(["create", ...files]).then(
    () => [],
    ({ message }) => message.trim().split("\n"),
  );
  expect(refusals.filter((line) => !line.includes("already exists"))).toEqual([]);
  await create(others.filter(({ kind }) => kind !== "Namespace"));
  const created = () =>
    proxy.requests.slice(from).flatMap(({ verb, resource }) => (verb === "create" ? resource : []));
  await expect.poll(created).toEqual(expect.arrayContaining(LAGGING));
  for (const catchUp of catchUps) catchUp();

  // No AWS account answers here, so what it held is compared in the ledger alone.
  const onLinux = held.filter((line) => !line.includes("cloud-shop") && !line.startsWith("blog/kept "));
  expect(onLinux.length).toBeGreaterThan(50);
  await expect
    .poll(async () => lacking(onLinux, spelt(shownHoldings(await world.snapshot()))), { interval: 250 })
    .toEqual([]);
  await world.expectStatus(Network, "shop/staging", { peerings: [{ state: "Ready" }] });
  await expect.poll(() => world.names(RetainedIP, "blog")).toEqual(["203.0.113.200"]);
  const front = ledger.find(
    ({ kind, spec }) => kind === "IPAddress" && spec.claimRef.name.startsWith("gateway-front"),
  );
  await world.expectStatus(Gateway, "shop/front", { addresses: [{ value: front.spec.ip }] });

  const restored = await world.snapshot();
  expect(spelt(recordedHoldings(restored))).toEqual(held);
  expect(peersOf(restored)).toEqual(peersOf(saved));
  expect(ledgerProblems(restored)).toEqual([]);
  expect(await inspect(world, ["audit", "--no-cloud"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("no duplicate, leak or mismatch"),
  });

  await world.create(IP, "blog/kept", {});
  await world.expectStatus(IP, "blog/kept", { ip: "203.0.113.200" });
});
