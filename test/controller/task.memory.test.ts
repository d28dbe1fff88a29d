import { expect } from "vitest";
import { Network } from "../../src/api/network.ts";
import { named } from "../../src/api/object.ts";
import { task, taskFor } from "../../src/controller/task.ts";
import { ALL, everything } from "../../src/kube/collection.ts";
import { until } from "../../src/kube/until.ts";
import { view } from "../../src/kube/view.ts";
import { test } from "../support/memory/world.ts";
import { network } from "../support/objects.ts";

const OnDemand = { ...Network, onDemand: true };

/** A task that shows the prefixes of the Network that each of its keys asks for. */
async function watching(world) {
  const [asked, seen] = [view("asked"), view("seen")];
  const reader = taskFor(asked, {
    name: "reader",
    reads: [OnDemand],
    run({ id, name }, ctx) {
      if (name === "broken") throw new Error("it cannot go on");
      const Scoped = ctx.watch(OnDemand, named({ namespace: world.namespace, name }));
      if (Scoped)
        ctx.publish(seen, [[id, ctx.list(everything(Scoped), ALL, ({ spec }) => spec.prefixes).flat()]]);
    },
  });
  const { cache, client } = world.startOperator({ controllers: [reader] }).manager.runtime;
  const open = [];
  const watch = client.watch.bind(client);
  client.watch = (kind, options, onEvent) => {
    open.push(options);
    return watch(kind, options, onEvent);
  };
  await Promise.all([network(world, {}, "a"), network(world, { prefixes: ["10.1.0.0/16"] }, "b")]);
  return {
    ask: (id, name) => cache.published(asked).publish(id, name && { id, name }),
    seen: () => Object.fromEntries(cache.collection(seen).items),
    watches: () =>
      open
        .filter(({ signal }) => !signal.aborted)
        .map(({ fieldSelector }) => fieldSelector.split("=")[1])
        .sort(),
  };
}

test("passes share the watch of a scope, which ends when the last one stops asking for it", async ({
  bare: world,
}) => {
  const { ask, seen, watches } = await watching(world);
  ask("one", "a");
  ask("two", "a");
  await expect.poll(seen).toEqual({ one: ["10.0.0.0/16"], two: ["10.0.0.0/16"] });
  expect(watches()).toEqual(["a"]);

  ask("two", "b");
  await world.edit(Network, "a", { prefixes: ["10.2.0.0/16"] });
  await expect.poll(seen).toEqual({ one: ["10.2.0.0/16"], two: ["10.1.0.0/16"] });
  ask("one", "b");
  await expect.poll(watches).toEqual(["b"]);

  for (const id of ["one", "two"]) ask(id, undefined);
  await expect.poll(() => [seen(), watches()]).toEqual([{}, []]);
});

test("a pass that fails keeps its watches and what it has published", async ({ bare: world, clock }) => {
  const { ask, seen, watches } = await watching(world);
  ask("one", "a");
  await expect.poll(seen).toEqual({ one: ["10.0.0.0/16"] });
  ask("one", "broken");
  await clock.advance(1000);
  expect([seen(), watches()]).toEqual([{ one: ["10.0.0.0/16"] }, ["a"]]);
});

test("a task runs again when it asks to, and code outside it can wait for its result", async ({
  bare: world,
  clock,
}) => {
  const ticks = view("ticks");
  let count = 0;
  const ticker = task({
    name: "ticker",
    run(ctx) {
      ctx.publish(ticks, [[ALL, ++count]]);
      ctx.wakeAt(ctx.now + 60_000);
    },
  });
  const { cache } = world.startOperator({ controllers: [ticker] }).manager.runtime;
  const patience = new AbortController();
  const reaches = (wanted) =>
    until(cache, patience.signal, (read) => read.get(ticks, ALL) === wanted && "there");
  const results = Promise.all([reaches(3), reaches(9)]);
  await clock.advance(150_000);
  patience.abort();
  expect([await results, count]).toEqual([["there", undefined], 3]);
});
