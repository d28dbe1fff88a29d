import { Namespace } from "../../src/api/builtin.ts";
import { Network } from "../../src/api/network.ts";
import { TenantLimit } from "../../src/api/tenant-limit.ts";
import { test } from "../support/world.ts";
import { burst, expectServed } from "./tenant-limits.support.ts";

test("the limit on Networks is exact under a burst, and follows the namespace's labels", async ({
  world,
}) => {
  await world.label(Namespace, world.namespace, { trial: world.namespace });
  const namespaceSelector = { matchLabels: { trial: world.namespace } };
  await world.create(TenantLimit, "trial", { namespaceSelector, networks: 2 });
  await world.expectStatus(TenantLimit, "trial", { namespaces: 1 });
  await burst(world, Network, 6);
  await expectServed(world, Network, 2, 4);
  await world.label(Namespace, world.namespace, { trial: null });
  await expectServed(world, Network, 6, 0);
});
