import { expect } from "vitest";
import { Network } from "../../src/api/network.ts";
import { task, taskFor } from "../../src/controller/task.ts";
import { ALL } from "../../src/kube/collection.ts";
import { scopedIndex } from "../../src/kube/scoped-index.ts";
import { until } from "../../src/kube/until.ts";
import { view } from "../../src/kube/view.ts";
import { pause } from "../../src/util/async.ts";
import { test } from "../support/memory/world.ts";
import { numbered } from "../support/objects.ts";

const OnDemand = { ...Network, onDemand: true };
const byTeam = scopedIndex(
  OnDemand,
  ({ metadata }) => metadata.labels?.team,
  (team) => ({ labelSelector: `team=${team}` }),
);

/** A task that shows the Networks of the team that each of its keys asks for. */
async function watching(world) {
  const [asked, seen] = [view("asked"), view("seen")];
  const reader = taskFor(asked, {
    name: "reader",
    reads: [OnDemand],
    run({ id, team }, ctx) {
      if (team === "broken") throw new Error("it cannot go on");
      if (ctx.watch(byTeam, team))
        ctx.publish(seen, [
          [
            id,
            ctx
              .list(byTeam, team, ({ metadata }) => metadata.name)
              .sort()
              .join(),
          ],
        ]);
    },
  });
  const { cache, client } = world.startOperator({ controllers: [reader] }).manager.runtime;
  const [open, lists] = [[], []];
  const [watch, list] = [client.watch.bind(client), client.list.bind(client)];
  const hooks = { afterList: async () => undefined };
  client.watch = (kind, options, onEvent) => {
    open.push(options);
    return watch(kind, options, onEvent);
  };
  client.list = async (kind, options, onItem) => {
    lists.push(options.labelSelector);
    const listing = await list(kind, options, onItem);
    await hooks.afterList(options.labelSelector);
    return listing;
  };
  const add = (name, team) => world.create(Network, name, {}, { labels: { team } });
  await Promise.all([add("a", "red"), add("b", "blue")]);
  return {
    add,
    hooks,
    lists,
    ask: (id, team) => cache.published(asked).publish(id, team && { id, team }),
    seen: () => Object.fromEntries(cache.collection(seen).items),
    cached: () =>
      Array.from(cache.store(OnDemand).items.values(), ({ metadata }) => metadata.name)
        .sort()
        .join(),
    watches: () => open.filter(({ signal }) => !signal.aborted).length,
  };
}

test("all keys share one watch, and only what is asked for is cached", async ({ bare: world }) => {
  const { add, ask, seen, cached, watches, lists } = await watching(world);
  ask("one", "red");
  ask("two", "red");
  await expect.poll(seen).toEqual({ one: "a", two: "a" });
  await add("c", "green");
  await add("d", "red");
  await expect.poll(seen).toEqual({ one: "a,d", two: "a,d" });
  expect(cached()).toBe("a,d");

  ask("two", "blue");
  await expect.poll(seen).toEqual({ one: "a,d", two: "b" });
  await world.label(Network, "a", { team: "blue" });
  await world.label(Network, "d", { team: "green" });
  await expect.poll(seen).toEqual({ one: "", two: "a,b" });
  expect([cached(), watches(), lists]).toEqual(["a,b", 1, ["team=red", "team=blue"]]);

  for (const id of ["one", "two"]) ask(id, undefined);
  await expect.poll(() => [seen(), cached(), watches()]).toEqual([{}, "", 0]);
});

test("what changes while a list is on its way is not lost, and holds up no other key", async ({
  bare: world,
}) => {
  const { add, ask, seen, hooks } = await watching(world);
  await Promise.all([add("deleted", "blue"), add("moved", "blue")]);
  ask("one", "red");
  await expect.poll(seen).toEqual({ one: "a" });
  const held = new Promise((resolve) => {
    hooks.afterList = () => new Promise((release) => resolve({ release }));
  });
  ask("two", "blue");
  const { release } = await held;
  await world.remove(Network, "deleted");
  await world.label(Network, "moved", { team: "green" });
  await add("late", "blue");
  await add("last", "red");
  await expect.poll(seen).toEqual({ one: "a,last" });
  release();
  await expect.poll(seen).toEqual({ one: "a,last", two: "b,late" });
});

test("keys that pile up share one list", async ({ bare: world }) => {
  const { ask, seen, cached, lists, hooks } = await watching(world);
  const slowServer = pause(1000);
  hooks.afterList = () => slowServer;
  for (const team of [...numbered("team", 200), "red"]) ask(team, team);
  await expect.poll(() => Object.keys(seen())).toHaveLength(201);
  expect([seen().red, cached(), lists.slice(4)]).toEqual(["a", "a", [undefined]]);
});

test("keys whose lists fail hold up no other, and are served once they can be", async ({ bare: world }) => {
  const { ask, seen, hooks } = await watching(world);
  hooks.afterList = (selector) => selector !== "team=red" && Promise.reject(new Error("too large"));
  for (const team of [...numbered("team", 100), "blue", "red"]) ask(team, team);
  await expect.poll(seen).toEqual({ red: "a" });
  hooks.afterList = () => undefined;
  await expect.poll(() => seen().blue).toBe("b");
});

test("a pass that fails keeps its objects and what it has published", async ({ bare: world, clock }) => {
  const { ask, seen, cached } = await watching(world);
  ask("one", "red");
  await expect.poll(seen).toEqual({ one: "a" });
  ask("one", "broken");
  await clock.advance(1000);
  expect([seen(), cached()]).toEqual([{ one: "a" }, "a"]);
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
