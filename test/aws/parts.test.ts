import { expect, test } from "vitest";
import { partsIn, recordParts } from "../../src/aws/account/parts.ts";
import { numbered } from "../support/objects.ts";

test.for([
  ["a part is recorded before it is made", [], { ours: ["new"], listed: [] }, ["new"]],
  ["a part that was deleted is forgotten", ["old"], { ours: [], listed: ["old"] }, []],
  ["someone else's part is not recorded", [], { ours: ["new"], listed: ["theirs"] }, ["new"]],
  ["a part that a lost reply may hide stays", ["lost"], { ours: ["new"], listed: [] }, ["lost", "new"]],
  ["refused parts do not pile up", numbered("refused", 100), { ours: ["new"], listed: [] }, ["new"]],
])("%s", async ([, recorded, parts, expected]) => {
  const written = [];
  const job = { ec2: { createTags: async ({ Tags }) => written.push(...Tags) }, note: (table) => table };
  await recordParts(job, { id: "rtb-1", parts: { ids: recorded, tagCount: 4 } }, parts);
  expect(partsIn(written).parts).toEqual({ ids: expected, tagCount: 4 });
});
