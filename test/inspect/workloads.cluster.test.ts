import { expect } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Pod, Service } from "../../src/api/workloads.ts";
import { MANIFEST } from "../../src/lab/install.ts";
import { interfaceKeyOf } from "../../src/workloads/pod-plan.ts";
import { serviceAccount, WITHOUT_WEBHOOK, writeKubeconfig } from "../support/accounts.ts";
import { inspect } from "../support/cli.ts";
import { network } from "../support/objects.ts";
import { addressOf, annotated, service } from "../support/workloads.ts";
import { test } from "../support/world.ts";

const containers = [{ name: "main", image: "node" }];

test("status names what keeps a labelled namespace out of its Network, and each caller gets what it may read", async ({
  world,
}) => {
  const owner = world.namespace;
  const guest = await world.newNamespace({ team: "shop" });
  await world.expectServiceAccount(guest);
  await world.create(Pod, `${guest}/old`, { containers });
  const marks = annotated({ network: "prod", "network-namespace": owner });
  await world.label(Namespace, guest, marks);
  const reasons = async (...flags) =>
    (await inspect(world, ["status", "-o", "json", ...flags])).json.notReady
      .filter(({ kind }) => kind === "Namespace" || kind === "Pod")
      .map(({ name, reason }) => `${name} ${reason}`);

  expect(await reasons("-A")).toEqual([`${guest} NetworkNotFound`, "old PredatesLabel"]);
  await network(world);
  expect(await reasons("-n", guest)).toEqual([`${guest} NotShared`, "old PredatesLabel"]);
  await world.edit(Network, "prod", { sharedWith: { namespaceSelector: { matchLabels: { team: "shop" } } } });
  const joining = await world.create(Pod, `${guest}/new`, { containers }, { annotations: marks });
  const { ips } = await world.expectCondition(NetworkInterface, interfaceKeyOf(joining), "Allocated", true);
  expect(await reasons("-n", guest)).toEqual(["old PredatesLabel"]);

  await world.kubectl(["apply", "--server-side", WITHOUT_WEBHOOK, "-f", MANIFEST]);
  await world.kubectl([
    "create",
    "role",
    "own",
    "-n",
    guest,
    "--verb=get,list",
    "--resource=pods,namespaces",
  ]);
  const caller = async (name, ...bindings) => {
    const token = await serviceAccount(world, name);
    for (const [at, [kind, ...flags]] of bindings.entries())
      await world.kubectl(["create", kind, `${name}-${at}`, ...flags, `--serviceaccount=${owner}:${name}`]);
    return { kubeconfig: writeKubeconfig(world.access, { token }) };
  };
  const [tenant, auditor] = await Promise.all([
    caller(
      "tenant",
      ["rolebinding", "-n", guest, "--clusterrole=netloom-view"],
      ["rolebinding", "-n", guest, "--role=own"],
    ),
    caller("auditor", ["clusterrolebinding", "--clusterrole=netloom-auditor"]),
  ]);
  const answers = (who) =>
    Promise.all(
      [["status"], ["explain", "pod/new", "pod/new:80"], ["whois", ips[0]]].map(async (args) => {
        const { stdout, stderr } = await inspect(who, [...args, "-n", guest]);
        return stdout + stderr;
      }),
    );
  expect(await answers(tenant)).toEqual([
    expect.stringMatching(/You may not read that Network[^]*Pod \S+\/old\n.*restart it/),
    expect.stringMatching(/UNKNOWN: .* which you may not read/),
    expect.stringMatching(/Nobody in the namespace[^]*which you may not read/),
  ]);
  expect(await answers(auditor)).toEqual([
    expect.stringMatching(new RegExp(`Pod ${guest}/new  10[^]*You may not read Namespace`)),
    expect.stringContaining("ALLOWED"),
    expect.stringContaining(`Pod ${guest}/new  in Network ${owner}/prod`),
  ]);

  await service(world, `${guest}/inner`, {}, { internal: "true" });
  const inner = await addressOf(world, `${guest}/inner`);
  for (const args of [["status"], ["whois", inner]])
    expect((await inspect(auditor, [...args, "-n", guest])).stdout).toContain(`Service ${guest}/inner`);
  await world.remove(Service, `${guest}/inner`);
  await Promise.all(["old", "new"].map((name) => world.remove(Pod, `${guest}/${name}`)));
});
