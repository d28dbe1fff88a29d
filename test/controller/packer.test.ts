import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { SHARD_ENTRIES } from "../../src/api/compiled.ts";
import { Packer } from "../../src/controller/packer.ts";
import { check } from "../support/property.ts";

const packing = { entriesOf: (shard) => shard, idOf: ({ id }) => String(id) };
const byId = (entries) => entries.toSorted((a, b) => a.id - b.id);
const written = (shards, plan) => Array.from(plan, (entries, number) => entries ?? shards[number]);

test("packing lists every entry once, overfills no shard, and moves none, whatever became of the last plan", () => {
  const round = fc.record({
    from: fc.nat(400),
    count: fc.nat(400),
    step: fc.integer({ min: 1, max: 7 }),
    version: fc.nat(1),
    lost: fc.subarray([0, 1, 2, 3]),
    mishap: fc.constantFrom("none", "delete", "copy"),
  });
  check(
    fc.property(fc.array(round, { maxLength: 6 }), (rounds) => {
      const packer = new Packer(packing);
      let wanted = new Map();
      let shards = [];
      for (const { from, count, step, version, lost, mishap } of rounds) {
        const ids = Array.from({ length: count }, (_, at) => from + at * step);
        const next = new Map(ids.map((id) => [id, { id, version: id % 50 === 0 ? version : 0 }]));
        for (const id of new Set([...wanted.keys(), ...ids])) {
          const [before, after] = [wanted.get(id), next.get(id)];
          if (before?.version !== after?.version) packer.apply({ before, after });
        }
        wanted = next;

        shards = written(
          shards,
          packer.plan(shards).map((entries, at) => (lost.includes(at) ? undefined : entries)),
        );
        if (mishap === "delete") shards[0] = undefined;
        if (mishap === "copy") shards.push(shards[0]?.slice());
        const before = shards;
        shards = written(shards, packer.plan(shards));

        const homesOf = (id) =>
          before.flatMap((shard, at) => (shard?.some((one) => one.id === id) ? at : []));
        const hasMoved =
          (at) =>
          ({ id }) =>
            homesOf(id).length > 0 && !homesOf(id).includes(at);
        expect(byId(shards.flatMap((shard) => shard ?? []))).toEqual([...wanted.values()]);
        expect(shards.filter((shard) => shard?.length > SHARD_ENTRIES)).toEqual([]);
        expect(shards.flatMap((shard = [], at) => shard.filter(hasMoved(at)))).toEqual([]);
        expect(packer.plan(shards).filter(Boolean)).toEqual([]);
      }
    }),
    100,
  );
});

test("of two copies of an entry the same one stays, whichever was seen first", () => {
  const shards = [[{ id: 1 }], [{ id: 1 }]];
  for (const seenFirst of [[], [shards[0], []], [[], shards[1]]]) {
    const packer = new Packer(packing);
    packer.apply({ after: { id: 1 } });
    packer.plan(seenFirst);
    expect(packer.plan(shards)).toEqual([undefined, []]);
  }
});

test("a change to one entry opens one shard", () => {
  const entriesOf = vi.fn(packing.entriesOf);
  const packer = new Packer({ ...packing, entriesOf });
  for (let id = 0; id < 20 * SHARD_ENTRIES; id++) packer.apply({ after: { id } });
  const shards = packer.plan([]);
  packer.plan(shards);

  entriesOf.mockClear();
  packer.apply({ after: { id: 7 * SHARD_ENTRIES, version: 1 } });
  expect(packer.plan(shards).flatMap((entries, number) => (entries ? number : []))).toEqual([7]);
  expect(new Set(entriesOf.mock.calls.map(([shard]) => shards.indexOf(shard)))).toEqual(new Set([7]));
});
