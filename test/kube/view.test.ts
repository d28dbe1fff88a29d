import { expect, test, vi } from "vitest";
import { selects } from "../../src/api/schema/selector.ts";
import { Writer } from "../../src/controller/writer.ts";
import { Cache } from "../../src/kube/cache.ts";
import { index } from "../../src/kube/collection.ts";
import { Tracker } from "../../src/kube/reader.ts";
import { view } from "../../src/kube/view.ts";

const Pet = { name: "Pet", plural: "pets" };
const Owner = { name: "Owner", plural: "owners" };
const petsByOwner = index(Pet, (pet) => pet.owner);

function setUp() {
  const log = { error: vi.fn() };
  const cache = new Cache([Pet, Owner], log);
  let version = 0;
  const put = (kind, name, fields) => {
    const object = { metadata: { name, uid: name, resourceVersion: String(++version) }, ...fields };
    cache.store(kind).apply({ type: fields ? "MODIFIED" : "DELETED", object });
  };
  const wake = vi.fn();
  return { cache, put, wake, log, read: new Tracker(cache, wake, "reader") };
}

test("a read subscribes, a miss too, until it is forgotten", () => {
  const { put, wake, read } = setUp();
  expect(read.get(Pet, "rex")).toBeUndefined();
  put(Pet, "other", {});
  put(Pet, "rex", {});
  read.forget();
  put(Pet, "rex", { age: 1 });
  expect(wake).toHaveBeenCalledTimes(1);
});

test("a read that names its fields ignores the others", () => {
  const { put, wake, read } = setUp();
  put(Pet, "rex", { age: 1, mood: "calm" });
  expect(read.get(Pet, "rex", (pet) => ({ age: pet.age }))).toEqual({ age: 1 });
  put(Pet, "rex", { age: 1, mood: "wild" });
  expect(wake).not.toHaveBeenCalled();
  put(Pet, "rex", { age: 2 });
  expect(wake).toHaveBeenCalledTimes(1);
});

test("a falsy selection is not absence", () => {
  const { put, read } = setUp();
  put(Pet, "rex", { owner: "ann", age: 0 });
  const ageOf = ({ age }) => age;
  expect([read.get(Pet, "rex", ageOf), read.get(Pet, "tom", ageOf)]).toEqual([0, undefined]);
  expect(read.list(petsByOwner, "ann", ageOf)).toEqual([0]);
  expect(read.members(petsByOwner, "ann", ageOf).get("rex")).toBe(0);
  expect([read.has(Pet, "rex"), read.has(Pet, "tom")]).toEqual([true, false]);
});

test("a count wakes when an item joins or leaves its key, and not otherwise", () => {
  const { put, wake, read } = setUp();
  put(Pet, "rex", { owner: "ann" });
  expect(read.count(petsByOwner, "ann")).toBe(1);
  put(Pet, "rex", { owner: "ann", age: 1 });
  put(Pet, "tom", { owner: "bob" });
  expect(wake).not.toHaveBeenCalled();
  put(Pet, "rex", { owner: "bob" });
  put(Pet, "tom", { owner: "ann" });
  expect(wake).toHaveBeenCalledTimes(2);
});

test("a chain of views is current at every read, and derives only what changed", () => {
  const { put, wake, read } = setUp();
  const derive = vi.fn((pet, reader) => ({ city: reader.get(Owner, pet.owner)?.city }));
  const homes = view(Pet, { name: "homes", reads: [Owner], derive });
  const letters = view(homes, {
    name: "letters",
    idOf: String,
    derive: ({ city = "" }) => city.split(""),
  });
  const byLetter = index(letters, (letter) => letter);
  put(Pet, "rex", { owner: "ann" });
  put(Pet, "tom", { owner: "bob" });
  expect(read.count(byLetter, "o")).toBe(0);

  put(Owner, "ann", { city: "rome" });
  expect(read.count(byLetter, "o")).toBe(1);
  expect(derive).toHaveBeenCalledTimes(3);

  wake.mockClear();
  put(Owner, "ann", { city: "bonn" });
  expect(read.count(byLetter, "o")).toBe(1);
  expect(wake).not.toHaveBeenCalled();
  put(Pet, "rex", undefined);
  expect(read.count(byLetter, "o")).toBe(0);
});

test("an item that cannot be derived keeps its last result, and spares the others", () => {
  const { put, log, read } = setUp();
  const names = view(Pet, { name: "names", derive: (pet) => pet.tag.text });
  put(Pet, "rex", { tag: { text: "Rex" } });
  expect(read.get(names, "rex")).toBe("Rex");
  put(Pet, "rex", {});
  put(Pet, "tom", { tag: { text: "Tom" } });
  expect([read.get(names, "rex"), read.get(names, "tom")]).toEqual(["Rex", "Tom"]);
  expect(log.error).toHaveBeenCalledTimes(1);
});

test("after a request, a pass goes on only once the views have worked off their backlog", async () => {
  const { cache, put, read } = setUp();
  const derive = vi.fn(({ age }) => ({ age }));
  read.get(view(Pet, { name: "ages", derive }), "rex");
  const client = { get: async () => put(Pet, "rex", { age: 1 }) };
  await new Writer(client, cache).fetch(Owner, "ann");
  expect(derive).toHaveBeenCalledTimes(1);
});

test.for([
  [{}, true],
  [{ matchLabels: { app: "web" } }, true],
  [{ matchLabels: { app: "web", tier: "" } }, false],
  [{ matchExpressions: [{ key: "app", operator: "In", values: ["db", "web"] }] }, true],
  [{ matchExpressions: [{ key: "tier", operator: "NotIn", values: ["gold"] }] }, true],
  [{ matchExpressions: [{ key: "app", operator: "DoesNotExist" }] }, false],
  [{ matchExpressions: [{ key: "constructor", operator: "Exists" }] }, false],
])("the selector %j on app=web gives %s", ([selector, expected]) => {
  expect(selects(selector, { app: "web" })).toBe(expected);
});

test("a view that reads its own key elsewhere follows that key alone, and only while it reads it", () => {
  const { put, read } = setUp();
  const derive = vi.fn((owner, from) =>
    owner.counts ? from.list(petsByOwner, owner.metadata.name).length : -1,
  );
  const counts = view(Owner, { name: "counts", reads: [Pet], derive });
  const both = () => ["ann", "bob"].map((name) => read.get(counts, name));
  put(Owner, "ann", { counts: true });
  put(Owner, "bob", { counts: true });
  expect(both()).toEqual([0, 0]);
  put(Pet, "rex", { owner: "ann" });
  expect([both(), derive.mock.calls.length]).toEqual([[1, 0], 3]);
  put(Owner, "ann", { counts: false });
  both();
  put(Pet, "tom", { owner: "ann" });
  expect([both(), derive.mock.calls.length]).toEqual([[-1, 0], 4]);
});

test("a view may read its own key in any number of places", () => {
  const { put, read } = setUp();
  const byField = Array.from({ length: 40 }, (_, at) => index(Pet, (pet) => pet[at]));
  const derive = (owner, from) => byField.flatMap((one) => from.list(one, owner.metadata.name)).length;
  const counts = view(Owner, { name: "counts", reads: [Pet], derive });
  put(Owner, "ann", {});
  for (const at of byField.keys()) {
    expect(read.get(counts, "ann")).toBe(at);
    put(Pet, `pet-${at}`, { [at]: "ann" });
  }
});
