// What the operator reads from Pods: the webhook's requests, which any Pod can send, and what Functions' replicas write.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readPin, readReport } from "../../../src/addons/functions/wire.ts";
import { GUARD } from "../../../src/api/workloads.ts";
import { mutationFor, podSpec } from "../../../src/workloads/webhook/mutation.ts";
import { fuzz, jsonNear, misshapen } from "../support.ts";

const container = {
  resources: { limits: { cpu: "1" } },
  securityContext: { capabilities: { drop: ["CHOWN"] } },
};
const terms = { nodeSelectorTerms: [{ matchExpressions: [{ key: "a", operator: "Exists" }] }] };
const SPEC = {
  nodeName: "n1",
  securityContext: { runAsUser: 1000 },
  containers: [container],
  initContainers: [
    { ...container, name: "setup" },
    { name: GUARD, image: "forged" },
  ],
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
};
const cloud = fc.constantFrom(undefined, { className: "aws", isConfined: true, zones: ["a"] });

const entry = fc.constantFrom(
  { request: "r", version: "1.0.0", lock: "AAAA" },
  { uid: { has: "abc", fault: { about: "abd", reason: "CompileError", message: "line 1" } } },
);

export const properties = {
  "a Pod is refused, or gets the real guard first and once, and leaves a node that is closed": fuzz(
    500,
    fc.tuple(misshapen(fc.constant(SPEC)), cloud),
    ([given, needs]) => {
      const spec = podSpec.safeParse(given).data;
      if (!spec) return;
      const { patch } = mutationFor(spec, { image: "real", now: 0, isNodeOpen: false, cloud: needs });
      const [first, ...others] = patch.find(({ path }) => path === "/spec/initContainers").value;
      assert.deepEqual(
        [first.name, first.image, others.filter(({ name }) => name === GUARD)],
        [GUARD, "real", []],
      );
      assert.equal(
        patch.some(({ path }) => path === "/spec/nodeName"),
        Boolean(spec.nodeName),
      );
    },
  ),

  "a replica's entry is left out, or fits into a status": fuzz(300, jsonNear(entry), (text) => {
    const [pin, report = {}] = [readPin, readReport].map((read) => read({ data: { entry: text } }, "entry"));
    if (pin) assert.match(pin.version, /^.{0,128}$/s);
    for (const { has = "", fault } of Object.values(report)) {
      assert.match(has, /^.{0,32}$/s);
      if (fault) assert.match(fault.reason, /^[A-Za-z]+$/);
    }
  }),
};
