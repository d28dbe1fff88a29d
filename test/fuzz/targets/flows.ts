// What agents, the relay and the commands tell each other.

import assert from "node:assert/strict";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { linesOf } from "../../../src/flows/ask-agent.ts";
import { agentRequest, answerLine } from "../../../src/flows/protocol.ts";
import { toText } from "../../../src/inspect/output.ts";
import { pcapRecord } from "../../../src/inspect/traffic/capture.ts";
import { flowLine, partyFilter } from "../../../src/inspect/traffic/flows.ts";
import { attempt, UsageError } from "../../../src/util/errors.ts";
import { LineSplitter, LineTooLong } from "../../../src/util/lines.ts";
import { chunkSizes, fuzz, inChunks, jsonNear, textNear, unless } from "../support.ts";

const text = fc.string({ unit: fc.constantFrom(...Array.from('aé𝄞\u2028\u2029\x1b\x9b\r"\\')) });
const party = fc.record({ ip: fc.ipV4(), port: fc.nat(0xffff), kind: fc.constant("Pod"), name: text });
const origin = { time: "2030-01-01T00:00:00.000Z", node: "n1", network: "shop/prod" };
const PACKET = { packet: "AAECAw==", length: 4, seconds: 1, microseconds: 2 };
const line = fc.oneof(
  fc.tuple(party, party, text).map(([source, destination, policy]) => ({
    ...origin,
    protocol: "TCP",
    source,
    destination,
    verdict: "denied",
    policyKind: "NetworkPolicy",
    policy,
    audit: { verdict: "allowed" },
  })),
  fc.constantFrom(PACKET, { ...origin, leftOut: 3 }, { caughtUp: true }, { node: "n1", failure: "away" }),
);
const request = fc
  .constantFrom(
    { flows: { sinceSeconds: 60 } },
    { capture: { node: "n1", kind: "Pod", name: "web", snapLength: 128 } },
    { probes: { port: 80, targets: [{ ip: "10.0.0.1", port: 80 }], timeoutSeconds: 5 } },
  )
  .map((question) => ({ ...question, namespace: "shop", createdAt: origin.time }));
const read = (schema, json) => schema.safeParse(attempt(() => JSON.parse(json))).data;

export const properties = {
  "lines come back whole however they are split, unless one is too long": fuzz(
    500,
    fc.tuple(fc.array(text), chunkSizes, fc.integer({ min: 1, max: 40 })),
    ([lines, sizes, max]) => {
      const splitter = new LineSplitter(max);
      const chunks = inChunks(Buffer.from(lines.map((one) => `${one}\n`).join("")), sizes);
      const found = unless(LineTooLong, () => chunks.flatMap((chunk) => splitter.push(chunk)));
      assert.deepEqual(found, lines.every((one) => Buffer.byteLength(one) <= max) ? lines : undefined);
    },
  ),

  "an agent's answer comes through as it was sent": fuzz(
    100,
    fc.tuple(fc.array(line, { maxLength: 4 }), chunkSizes),
    async ([sent, sizes]) => {
      const bytes = Buffer.from(sent.map((one) => `\n${JSON.stringify(one)}\n`).join(""));
      const found = await Readable.from(linesOf(Readable.from(inChunks(bytes, sizes)))).toArray();
      assert.deepEqual(found, JSON.parse(JSON.stringify(sent)));
    },
  ),

  "an agent's line that never ends is given up": fuzz(1, fc.constant("x"), async (unit) => {
    const chunk = Buffer.alloc(2 ** 20, unit);
    const endless = new Readable({ read: () => endless.push(chunk) });
    await assert.rejects(linesOf(endless).next(), LineTooLong);
  }),

  "a line that is accepted prints as one line of text, or as one record of a capture": fuzz(
    1000,
    jsonNear(line),
    (json) => {
      const found = read(answerLine, json) ?? {};
      if ("verdict" in found) assert.match(toText([flowLine(found, "shop")], false), /^\P{Cc}*\n$/u);
      if (!("packet" in found)) return;
      const record = pcapRecord(found);
      const header = [0, 4, 8, 12].map((at) => record.readUInt32LE(at));
      assert.deepEqual(header, [found.seconds, found.microseconds, record.length - 16, found.length]);
    },
    [-1, 0.5, 2 ** 32].map((seconds) => JSON.stringify({ ...PACKET, seconds })),
  ),

  "a request that is accepted stays within its bounds": fuzz(500, jsonNear(request), (json) => {
    const { capture, probes, flows } = read(agentRequest, json) ?? {};
    if (capture)
      assert(capture.snapLength >= 64 && capture.snapLength < 2 ** 16 && /^[-a-z\d.]+$/.test(capture.name));
    if (probes)
      assert(probes.timeoutSeconds <= 300 && probes.targets.every(({ port }) => port > 0 && port < 2 ** 16));
    if (flows) assert(Number.isInteger(flows.sinceSeconds) && flows.sinceSeconds >= 0);
  }),

  "--from and --to are wrong usage, or match only a party that they name": fuzz(
    1000,
    textNear(
      fc.constantFrom("web", "shop/pod/web:80", ":80", "10.0.0.1", "[fd00::1]:80", "10.0.0.0/31"),
      "/:[].01aW\n",
    ),
    (filter) => {
      const matches = unless(UsageError, () => partyFilter(filter));
      const other = { ip: "203.0.113.77", port: 4444, kind: "Pod", namespace: "zzz", name: "yyy" };
      if (matches?.(other)) assert.match(filter, /^$|\/[01]\]?$/);
    },
  ),
};
