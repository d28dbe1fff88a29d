import { expect, test } from "vitest";
import { judge } from "./judge.ts";
import { bare } from "./steps.ts";
import { Timeline } from "./timeline.ts";

const CLOSED = { app: "web", priority: 0, direction: "Ingress", rules: [] };
const POLICY = "red/policy/0";

/** From red/a on node-1 to red/b on node-2, at the time 100. */
const probe = (by, more) => ({
  from: "red/a",
  host: "10.0.200.2",
  protocol: "UDP",
  born: 0,
  sentAt: 100,
  endedAt: 110,
  isAnswered: by !== undefined,
  deliveries: by ? [{ by, born: 0, at: 105 }] : [],
  ...more,
});
const [passed, lost] = [probe("red/b"), probe()];

function timelineOf({ first = {}, edits = [], out = [] }) {
  const timeline = new Timeline();
  for (const { key, value } of bare(first)) timeline.begin(key, value, 0);
  for (const [key, value, sentAt, more] of edits) Object.assign(timeline.begin(key, value, sentAt), more);
  for (const what of out) timeline.takeOut(what, 50);
  return timeline;
}

const closed = { [POLICY]: CLOSED };
const replaced = ["red/node/b", "node-3", 60];

// biome-ignore format: a table
test.for([
  ["an allowed probe that passes", {}, passed, undefined],
  ["an allowed probe that is lost", {}, lost, /was cut/],
  ["one that is lost while a third node is out", { out: ["node-3"] }, lost, /was cut/],
  ["one that is lost while its own node is out", { out: ["node-2"] }, lost, undefined],
  ["one that reaches the other tenant's holder of the address", {}, probe("blue/b"), /stranger/],
  ["a forbidden probe that passes", { first: closed }, passed, /every version/],
  ["one that passes while the policy is on its way", { edits: [[POLICY, CLOSED, 50]] }, passed, undefined],
  ["one that is lost meanwhile", { edits: [[POLICY, CLOSED, 50]] }, lost, undefined],
  ["one that passes after the policy is Ready", { edits: [[POLICY, CLOSED, 50, { confirmedAt: 90 }]] }, passed, /status said/],
  ["one that is lost after an allowing policy is Ready", { first: closed, edits: [[POLICY, { ...CLOSED, rules: [{ action: "Allow" }] }, 50, { confirmedAt: 90 }]] }, lost, /status said/],
  ["one that passes before the policy is deleted", { first: closed, edits: [[POLICY, null, 200]] }, passed, /every version/],
  ["one that reaches a Pod which is newer than the policy", { edits: [[POLICY, CLOSED, 40, { storedAt: 50 }], replaced] }, { ...passed, deliveries: [{ by: "red/b", born: 60, at: 105 }] }, /every version/],
  ["one that reaches that Pod's predecessor", { edits: [[POLICY, CLOSED, 40, { storedAt: 50 }], replaced] }, passed, undefined],
  ["an open connection that a passing policy may have cut", { edits: [[POLICY, CLOSED, 50], [POLICY, { ...CLOSED, app: "db" }, 60, { confirmedAt: 90 }]] }, probe(undefined, { openedAt: 10, peer: "red/b" }), undefined],
])("%s", ([, setting, one, expected]) => {
  const found = judge(timelineOf(setting), [one]).problems.map(({ text }) => text);
  expect(found).toEqual(expected ? [expect.stringMatching(expected)] : []);
});

test("a probe that only a mixture of versions lets pass is counted", () => {
  const edits = [
    ["red/kubernetes/0", CLOSED, 40],
    [POLICY, null, 50],
  ];
  expect(judge(timelineOf({ first: closed, edits }), [passed])).toMatchObject({
    problems: [],
    counts: { mixed: 1 },
  });
});
