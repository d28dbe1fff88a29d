import { Network } from "../../src/api/network.ts";
import { Pod, Service } from "../../src/api/workloads.ts";
import { test as base } from "../support/memory/world.ts";
import { network } from "../support/objects.ts";
import { annotated } from "../support/workloads.ts";
import { pod } from "./controllers.support.ts";

export const test = base.extend({
  world: async ({ bare }, use) => {
    await network(bare);
    await use(bare);
    await bare.checkInvariants();
    for (const kind of [Pod, Service])
      for (const { metadata } of (await bare.client.list(kind)).items)
        await bare.remove(kind, `${metadata.namespace}/${metadata.name}`);
  },
});

export const SHARED = { sharedWith: { namespaceSelector: {}, publicAddresses: true } };

export async function guestOf(world) {
  await world.edit(Network, "prod", SHARED);
  const owner = { "network-namespace": world.namespace };
  const guest = await world.newNamespace(annotated({ network: "prod", ...owner }));
  return {
    guest,
    join: (name, annotations, labels) =>
      pod(world, `${guest}/${name}`, { ...owner, ...annotations }, {}, { labels }),
  };
}
