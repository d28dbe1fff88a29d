import { Network } from "../../../src/api/network.ts";

export const to = (name, { namespace, exposes } = {}) => ({
  name,
  networkRef: { namespace, name },
  prefixes: exposes?.map((prefix, at) => ({ name: `p${at}`, prefix })),
});

export const peered = (world, key, prefix, ...peerings) =>
  world.create(Network, key, { prefixes: [prefix], peerings });

export const expectPeerings = (world, key, ...peerings) => world.expectStatus(Network, key, { peerings });
export const READY = { state: "Ready" };
