import { expect } from "vitest";
import { numbered } from "../support/objects.ts";

export const burst = (world, kind, count) =>
  Promise.all(numbered("one", count).map((name) => world.create(kind, name)));

export async function expectServed(world, kind, served, refused) {
  const reasons = async () =>
    (await world.list(kind)).map(({ status }) => status.conditions?.[0].reason).sort();
  await expect
    .poll(reasons)
    .toEqual([...Array(refused).fill("QuotaExceeded"), ...Array(served).fill("Ready")]);
}
