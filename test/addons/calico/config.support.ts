import { expect } from "vitest";
import { parse } from "yaml";
import { textOf } from "../../../src/api/gateway-parts.ts";
import { Secret } from "../../support/workloads.ts";

export const SECRET = "east-calico-data-values";
export const pods = (...cidrBlocks) => ({ clusterNetwork: { pods: { cidrBlocks } } });
const valuesIn = async (world, name = SECRET) =>
  parse(textOf(await world.get(Secret, name), "values.yaml") ?? "");

export const expectConfig = (world, config, name) =>
  expect.poll(async () => (await valuesIn(world, name))?.calico?.config).toMatchObject(config);
