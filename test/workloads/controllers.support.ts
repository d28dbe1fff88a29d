import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Pod } from "../../src/api/workloads.ts";
import { annotated, nicOf } from "../support/workloads.ts";

export const containers = [{ name: "c", image: "none" }];
export const pod = (world, name, annotations = {}, spec = {}, metadata = {}) =>
  world.create(
    Pod,
    name,
    { containers, ...spec },
    { annotations: annotated({ network: "prod", ...annotations }), ...metadata },
  );

export const addressed = (world, name) =>
  world.expectCondition(NetworkInterface, nicOf(name), "Allocated", true);
