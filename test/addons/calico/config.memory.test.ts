import { expect } from "vitest";
import { CalicoConfig } from "../../../src/api/calico-config.ts";
import { WorkloadCluster } from "../../../src/api/cluster-api.ts";
import { encoded } from "../../support/gateway/objects.ts";
import { test } from "../../support/memory/world.ts";
import { Secret } from "../../support/workloads.ts";
import { expectConfig, pods, SECRET } from "./config.support.ts";

test("the Secret follows its Cluster, is repaired, and is left alone while that is paused", async ({
  bare: world,
}) => {
  const operator = world.startOperator({ only: ["calico"] });
  await world.create(CalicoConfig, "lost");
  await world.create(CalicoConfig, "main", {
    clusterRef: { name: "east" },
    calico: { config: { vethMTU: 1400 } },
  });
  await world.expectCondition(CalicoConfig, "lost", "Rendered", "NoCluster");
  await world.expectCondition(CalicoConfig, "main", "Rendered", "ClusterNotFound");

  world.server.install(WorkloadCluster);
  const infrastructureRef = {
    apiGroup: "infrastructure.cluster.x-k8s.io",
    kind: "VSphereCluster",
    name: "east",
  };
  const { metadata } = await world.create(WorkloadCluster, "east", { infrastructureRef });
  await world.expectCondition(CalicoConfig, "main", "Rendered", "NoPodCIDRs");
  await world.edit(WorkloadCluster, "east", pods("100.96.0.0/11"));
  expect(await world.expectCondition(CalicoConfig, "main", "Ready", true)).toMatchObject({
    secretRef: SECRET,
  });
  await expectConfig(world, { vethMTU: "1400", clusterCIDR: "100.96.0.0/11" });
  const owner = { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Cluster", name: "east", uid: metadata.uid };
  const {
    data,
    metadata: { ownerReferences },
  } = await world.get(Secret, SECRET);
  expect([Object.keys(data).sort(), ownerReferences]).toEqual([
    ["tigera-operator-values.yaml", "values.yaml"],
    [owner],
  ]);

  await world.client.patch(Secret, world.ref(Secret, SECRET), { data: encoded({ "values.yaml": "a: b" }) });
  await expectConfig(world, { vethMTU: "1400" });
  await world.remove(Secret, SECRET);
  await expectConfig(world, { vethMTU: "1400" });

  await world.create(CalicoConfig, "a-rival", {}, { ownerReferences: [owner] });
  await world.create(
    CalicoConfig,
    "template",
    { clusterRef: { name: "east" } },
    { annotations: { "tkg.tanzu.vmware.com/template-config": "" } },
  );
  await world.expectStalled(CalicoConfig, "a-rival", "Conflict", /main/);
  expect(await world.expectCondition(CalicoConfig, "template", "Ready", true)).not.toHaveProperty(
    "secretRef",
  );

  await world.edit(WorkloadCluster, "east", { paused: true, ...pods("100.64.0.0/16") });
  expect(await world.expectCondition(CalicoConfig, "main", "Rendered", "Paused")).toMatchObject({
    secretRef: SECRET,
  });
  await expectConfig(world, { clusterCIDR: "100.96.0.0/11" });
  await world.edit(WorkloadCluster, "east", { paused: false });
  await expectConfig(world, { clusterCIDR: "100.64.0.0/16" });

  await world.remove(CalicoConfig, "main");
  await expectConfig(world, { vethMTU: "0" });
  await world.settle();
  const writes = await operator.writes();
  operator.manager.resync();
  await world.settle();
  expect(await operator.writes()).toBe(writes);
});
