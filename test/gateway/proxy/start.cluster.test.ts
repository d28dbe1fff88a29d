import { expect, onTestFinished, vi } from "vitest";
import { render } from "../../../src/gateway/haproxy/render.ts";
import { Master } from "../../../src/gateway/proxy/master.ts";
import { prefix, rule } from "../../support/gateway/objects.ts";
import { test } from "../../support/gateway/rig.ts";

/** The kernel spreads new connections over all the processes that listen on a port. */
async function outcomesOf(rig) {
  const outcomes = Array.from({ length: 40 }, () => rig.outcome("/", { headers: { connection: "close" } }));
  return [...new Set(await Promise.all(outcomes))];
}

/** HAProxy takes the route, but the answer that says so is lost. */
async function serveUnanswered(rig, backend) {
  vi.spyOn(Master.prototype, "ask").mockRejectedValueOnce(new Error("HAProxy does not answer"));
  onTestFinished(() => vi.restoreAllMocks());
  rig.route("r", [rule(backend, prefix("/"))]);
  await expect(rig.serve()).rejects.toThrow("does not answer");
}

test("a HAProxy whose start went unanswered does not serve beside the next", async ({ rig }) => {
  await serveUnanswered(rig, "a");

  rig.route("r", [rule("b", prefix("/"))]);
  await rig.serve();
  expect(await outcomesOf(rig)).toEqual(["b"]);
});

test("an edit whose reload went unanswered can be taken back", async ({ rig }) => {
  rig.route("r", [rule("a", prefix("/"))]);
  await rig.serve();
  const before = render(rig.routing, rig.proxies[0].link, 1);
  await serveUnanswered(rig, "b");

  await rig.proxies[0].haproxy.load(before, rig.pools);
  expect(await outcomesOf(rig)).toEqual(["a"]);
});

test("a change of endpoints does not undo an edit whose reload went unanswered", async ({ rig }) => {
  rig.route("r", [rule("a", prefix("/"))]);
  await rig.serve();
  await serveUnanswered(rig, "b");

  const { haproxy } = rig.proxies[0];
  await haproxy.setEndpoints(rig.pools);
  expect(await outcomesOf(rig)).toEqual(["b"]);
  expect(haproxy.sections).toEqual(render(rig.routing, rig.proxies[0].link, 1).sections);
});
