import { expect, test } from "vitest";
import { whyStuck } from "../../src/workloads/reschedule.ts";

const WAITING = { asksForEni: true, isInWrongZone: false, fullForMs: 0 };

test.for([
  [{}, undefined],
  [{ fullForMs: 119_999 }, undefined],
  [{ fullForMs: 120_000 }, "its node has no room for its ENI"],
  [{ isInWrongZone: true, fullForMs: 120_000 }, "its Network has no subnet for it in its node's zone"],
  [{ asksForEni: false, isInWrongZone: true }, "it was made before its Network, and so asks for no ENI"],
])("a waiting Pod with %j", ([facts, cause]) => {
  expect(whyStuck({ ...WAITING, ...facts })).toBe(cause);
});
