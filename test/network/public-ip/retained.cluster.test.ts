import { expect } from "vitest";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { RetainedIP } from "../../../src/api/retained-ip.ts";
import { MANIFEST } from "../../../src/lab/install.ts";
import { serviceAccount, WITHOUT_WEBHOOK, writeKubeconfig } from "../../support/accounts.ts";
import { inspect } from "../../support/cli.ts";
import { allocatedIP, missingHolder, pool } from "../../support/objects.ts";
import { retainedAddress } from "../../support/tenants.ts";
import { test } from "../../support/world.ts";

test("a tenant sees the addresses that it retains, and gives one back", async ({ world }) => {
  const { namespace } = world;
  await pool(world);
  const ip = await retainedAddress(world, "www");
  await world.kubectl(["apply", "--server-side", WITHOUT_WEBHOOK, "-f", MANIFEST]);
  const token = await serviceAccount(world, "tenant");
  const account = `--serviceaccount=${namespace}:tenant`;
  await world.kubectl([
    "create",
    "rolebinding",
    "edit",
    "-n",
    namespace,
    "--clusterrole=netloom-edit",
    account,
  ]);

  const tenant = { kubeconfig: writeKubeconfig(world.access, { token }) };
  for (const asker of [world, tenant]) {
    const ask = async (...args) => (await inspect(asker, [...args, "-n", namespace])).stdout;
    expect(await ask("status")).toContain(`${ip}  for the next IP ${namespace}/www`);
    expect(await ask("whois", ip)).toMatch(/last held by +IP \S+\/www +retained for the next IP/);
  }

  const patch = ["--type=merge", "-p", '{"spec":{"reclaimPolicy":"Delete"}}'];
  await world.kubectl([
    `--kubeconfig=${tenant.kubeconfig}`,
    "patch",
    "nlretained",
    ip,
    "-n",
    namespace,
    ...patch,
  ]);
  await world.expectGone(IPAddress, ip);
  await world.expectGone(RetainedIP, ip);
});

test("an administrator sees a released address, and hands it to a namespace that comes later", async ({
  bare: world,
}) => {
  const ip = "203.0.113.9";
  const claimRef = { ...missingHolder(world, "ips"), namespace: "departed" };
  const { metadata } = await world.create(IPAddress, ip, { ip, claimRef, reclaimPolicy: "Retain" });
  world.startOperator({ gcGracePeriodMs: 0 });
  await pool(world);
  await expect.poll(async () => (await world.get(IPAddress, ip)).spec.released).toBe(true);

  const namespace = `${world.namespace}-heir`;
  await world.edit(IPAddress, ip, { transferTo: { namespace, name: "www" } });
  expect((await inspect(world, ["status", "-A"])).stdout).toContain(
    `${ip}  released when the namespace departed was deleted, waits to go to ${namespace}/www`,
  );
  expect((await inspect(world, ["whois", ip, "-o", "json"])).json.holders).toMatchObject([
    { holds: "released" },
  ]);

  await world.newNamespace(undefined, namespace);
  expect(await allocatedIP(world, `${namespace}/www`)).toBe(ip);
  expect((await world.get(IPAddress, ip)).metadata.uid).toBe(metadata.uid);
});
