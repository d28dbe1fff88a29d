import { expect, test } from "vitest";
import { KeyState } from "../../src/controller/key-state.ts";
import { Pass } from "../../src/controller/pass.ts";
import { Cache } from "../../src/kube/cache.ts";
import { StaleRead } from "../../src/kube/errors.ts";
import { scopedIndex } from "../../src/kube/scoped-index.ts";

const Pet = { name: "Pet", plural: "pets" };
const petsByHome = scopedIndex(
  Pet,
  () => "home",
  () => ({}),
);

const pet = (name, metadata = {}, age = 1) => ({
  kind: "Pet",
  metadata: { name, uid: name, resourceVersion: "1", generation: 1, ...metadata },
  age,
});
const [own, rex] = [pet("own"), pet("rex")];
const touched = pet("rex", { resourceVersion: "2" });
const edited = pet("rex", { resourceVersion: "2", generation: 2 }, 2);

function setUp(live) {
  const cache = new Cache([Pet], {});
  cache.store(Pet).replace({ items: [own, rex], resourceVersion: "1" });
  const client = {
    get: async (_kind, { name }) => live.find(({ metadata }) => metadata.name === name),
    list: async () => ({ items: live }),
  };
  return {
    store: cache.store(Pet),
    ctx: new Pass({ client, cache }, "test", new KeyState(cache), { kind: Pet, object: own }),
  };
}

const whole = (read) => read.get(Pet, "rex").age;
const part = (read) => read.get(Pet, "rex", ({ age }) => age);
const miss = (read) => read.has(Pet, "tom");
const list = (read) => read.list(petsByHome, "home").length;

test.for([
  ["its own object has a new status", undefined, [pet("own", { resourceVersion: "2" })], undefined],
  ["its own object was edited", undefined, [pet("own", { generation: 2 })], StaleRead],
  ["its own object was replaced", whole, [pet("own", { uid: "new" }), rex], StaleRead],
  ["a whole object is the same", whole, [own, rex], 1],
  ["a whole object was written", whole, [own, touched], StaleRead],
  ["a selection is the same", part, [own, touched], 1],
  ["a selection differs", part, [own, edited], StaleRead],
  ["a missing object is still missing", miss, [own], false],
  ["a missing object exists", miss, [own, pet("tom")], StaleRead],
  ["a list differs only in status", list, [own, touched], 2],
  ["a list has an edit", list, [own, edited], StaleRead],
  ["a list has a newcomer", list, [own, rex, pet("tom")], StaleRead],
])("confirming when %s", async ([, decide, live, expected]) => {
  const result = setUp(live).ctx.confirm(decide);
  if (expected === StaleRead) await expect(result).rejects.toThrow(StaleRead);
  else await expect(result).resolves.toBe(expected);
});

test("a write in flight fails a whole read, and not a selection", async () => {
  const { store, ctx } = setUp([own, rex]);
  void store.whileWriting("rex", new Promise(() => undefined));
  await expect(ctx.confirm(whole)).rejects.toThrow(StaleRead);
  await expect(ctx.confirm(part)).resolves.toBe(1);
});

test("a cache that catches up meanwhile does not rescue the decision", async () => {
  const { store, ctx } = setUp([own, edited]);
  const result = ctx.confirm(whole);
  store.apply({ type: "MODIFIED", object: edited });
  await expect(result).rejects.toThrow(StaleRead);
});
