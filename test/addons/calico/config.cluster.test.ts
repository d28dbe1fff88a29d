import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { CalicoConfig } from "../../../src/api/calico-config.ts";
import { OlderWorkloadCluster, WorkloadCluster } from "../../../src/api/cluster-api.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { unserved } from "../../../src/kube/discovery.ts";
import { network, nic } from "../../support/objects.ts";
import { CLUSTER_API_CRDS } from "../../support/upstream.ts";
import { test } from "../../support/world.ts";
import { expectConfig, pods } from "./config.support.ts";

const CRD = "crd/clusters.cluster.x-k8s.io";
const ATTACHMENT = { node: "a", netns: "a", digest: "a", mtu: 1450 };

async function installClusterApi(world) {
  await world.kubectl(["apply", "--server-side", "--force-conflicts", "-f", CLUSTER_API_CRDS]);
  await world.kubectl(["wait", "--for=condition=Established", CRD]);
  await expect
    .poll(() => unserved(world.client.transport, [WorkloadCluster, OlderWorkloadCluster]))
    .toEqual([]);
}

test("with only v1beta1, the example takes its MTU from its Network, and reports an overlap", async ({
  bare: world,
}) => {
  await installClusterApi(world);
  await world.kubectl([
    "patch",
    CRD,
    "--type=json",
    "-p",
    '[{"op":"replace","path":"/spec/versions/1/served","value":false}]',
  ]);
  onTestFinished(() => world.kubectl(["delete", CRD]));
  await expect.poll(() => unserved(world.client.transport, [WorkloadCluster])).toHaveLength(1);
  world.startOperator({ only: ["calico"] });
  const example = readFileSync("examples/calico/workload.yaml", "utf8");
  await world.kubectl(
    ["apply", "-f", "-"],
    example.replaceAll("namespace: shop", `namespace: ${world.namespace}`),
  );
  const infrastructureRef = {
    apiGroup: "infrastructure.cluster.x-k8s.io",
    kind: "DockerCluster",
    name: "east",
  };
  await world.client.create(OlderWorkloadCluster, {
    metadata: world.ref(WorkloadCluster, "east"),
    spec: { infrastructureRef, ...pods("100.96.0.0/11") },
  });
  await world.expectCondition(CalicoConfig, "east", "Rendered", "NetworkNotFound");

  await network(world);
  await world.expectCondition(CalicoConfig, "east", "Fits", "MTUUnknown");
  await nic(world, "machine");
  await world.patchStatus(NetworkInterface, "machine", { attachment: ATTACHMENT });
  await expectConfig(world, { vethMTU: "1430" });
  await world.expectStatus(CalicoConfig, "east", { network: { mtu: 1450 } });
  await world.remove(NetworkInterface, "machine");

  await world.edit(OlderWorkloadCluster, "east", pods("100.96.0.0/11", "10.0.128.0/17"));
  expect(await world.expectStalled(CalicoConfig, "east", "PodCIDROverlap")).toMatchObject({
    overlappingCIDRs: ["10.0.128.0/17"],
    vethMTU: 1430,
  });

  await network(world, { prefixes: ["10.7.0.0/16"] }, "other");
  await world.edit(CalicoConfig, "east", { networkRef: { name: "other" } });
  await world.expectCondition(CalicoConfig, "east", "Fits", "MTUUnknown");
});
