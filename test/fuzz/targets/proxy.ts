// What a Gateway's proxy hears from its peers, from HAProxy and from the operator.

import assert from "node:assert/strict";
import { once } from "node:events";
import { isIP } from "node:net";
import { Duplex } from "node:stream";
import * as fc from "fast-check";
import { Metrics } from "../../../src/controller/metrics.ts";
import { Counts, entry, parseChecks } from "../../../src/gateway/proxy/limiter/counts.ts";
import { Peer } from "../../../src/gateway/proxy/limiter/peer.ts";
import { parseEndpoint } from "../../../src/gateway/proxy/link-sockets.ts";
import { parseProcesses } from "../../../src/gateway/proxy/master.ts";
import { exportRoutes, exportTraffic } from "../../../src/gateway/proxy/metrics.ts";
import { endpointAt, packRouting, poolsIn, readReport, unpackRouting } from "../../../src/gateway/wire.ts";
import { bytesNear, chunkSizes, fuzz, inChunks, jsonNear, textNear } from "../support.ts";

const CHECK = { table: "t", seconds: 1, limit: 5, caller: "a\u2028é" };
const ENTRY = { table: "t", caller: CHECK.caller, cells: [{ origin: "b", slot: 1, count: 2, until: 2000 }] };
const messages = fc.subarray(
  [
    { type: "counts", entries: [ENTRY] },
    { type: "ask", checks: [CHECK], share: 1 },
    { type: "answer", wait: 0 },
  ],
  { minLength: 1 },
);
const HELLO = JSON.stringify([{ type: "hello", pod: "last" }]);

/** Resolves once the peer has read all of it, or has hung up. */
async function hear(chunks) {
  const counts = new Counts("own");
  const pending = chunks[Symbol.iterator]();
  const socket = new Duplex({
    allowHalfOpen: false,
    read: () => socket.push(pending.next().value ?? null),
    write: (_chunk, _encoding, done) => done(),
  });
  const peer = new Peer(socket, {
    merge: (entries) => entries.forEach((one) => counts.merge(one, 1000)),
    decide: (checks, share) => counts.waitFor(checks, share, 1000) || (counts.add(checks, 1000) ?? 0),
    onChange: () => undefined,
  });
  await once(socket, "close");
  return { peer, counts, hasHungUp: !socket.readableEnded };
}

const QUESTION = "8fa9fcabb3:1:5:0A1B/b2bf3502a3:60:100:0A1B\n";
const PROCESSES = `#<PID> <type> <reloads> <uptime> <version>
7 master 2 [failed: 0] 0d00h01m 2.6
# workers
12 worker 0 0d00h00m 2.6
# old workers
11 worker 1 0d00h00m 2.6
# programs
`;
const STATS = "# pxname,scur,hrsp_2xx,hrsp_5xx\nport80,3,10,1\nb1,0,7,2\n";
const TABLE =
  "# table: routes\n0x1: key=HTTPRoute/shop/web use=0 conn_cnt=1 gpc0=20 gpc2=5\n0x2: key=TCPRoute/shop/db conn_cnt=4\n";
const [metrics, haproxy] = [new Metrics(), { sections: [{ name: "b1", backend: "shop/web" }], reloads: 1 }];
metrics.registry.clear();
exportTraffic(metrics, haproxy, () => true);
exportRoutes(metrics, haproxy, { flowCounts: new Map() });

const endpoint = fc
  .tuple(fc.oneof(fc.ipV4(), fc.constant("fd00::1")), fc.nat(70_000))
  .map((all) => endpointAt(...all));
const ROUTING = JSON.stringify({ listeners: [], routes: [] });
const packed = (json) => Buffer.from(Object.values(packRouting(json))[0], "base64");

export const properties = {
  "a peer's messages arrive however they are split": fuzz(
    50,
    fc.tuple(messages, chunkSizes),
    async ([sent, sizes]) => {
      const { peer, counts } = await hear(
        inChunks(Buffer.from(`${JSON.stringify(sent)}\n${HELLO}\n`), sizes),
      );
      assert.deepEqual([peer.pod, counts.entries.length], ["last", Number(sent[0].type !== "answer")]);
    },
  ),

  "nothing counts after a peer's bad line, and no line leaves counts that other peers would refuse": fuzz(
    600,
    jsonNear(messages),
    async (line) => {
      const { peer, counts, hasHungUp } = await hear([
        Buffer.from(`${line}\n${HELLO}\n`),
        Buffer.from("[]\n"),
      ]);
      assert.equal(peer.pod, hasHungUp ? undefined : "last");
      for (const one of counts.entries) entry.parse(JSON.parse(JSON.stringify(one)));
    },
    ["x", JSON.stringify([{ type: "ask", checks: [{ ...CHECK, seconds: 0 }], share: 1 }])],
  ),

  "a peer whose line never ends is cut off": fuzz(1, fc.constant("x"), async (unit) => {
    const value = Buffer.alloc(2 ** 20, unit);
    assert((await hear({ [Symbol.iterator]: () => ({ next: () => ({ value }) }) })).hasHungUp);
  }),

  "HAProxy's question about limits is refused, or leaves counts that other peers accept": fuzz(
    600,
    textNear(fc.constant(QUESTION), ":/\n -e.09"),
    (line) => {
      const [checks, counts] = [parseChecks(line), new Counts("own")];
      if (!checks) return assert.notEqual(line, QUESTION);
      counts.add(checks, 1000);
      for (const one of counts.takeChanges()) entry.parse(JSON.parse(JSON.stringify(one)));
    },
    ["t:0:5:a\n", "t\n"],
  ),

  "HAProxy's list of processes gives only workers that it names": fuzz(
    300,
    textNear(fc.constant(PROCESSES), "#\n 09[]"),
    (text) => {
      const found = parseProcesses(text);
      if (text === PROCESSES)
        assert.deepEqual(found, { reloads: 2, hasFailed: false, current: 12, leaving: [11] });
      for (const pid of [found?.current ?? [], found?.leaving ?? []].flat())
        assert.match(text, new RegExp(`^0*${pid} +worker`, "m"));
    },
  ),

  "HAProxy's statistics always give a page of counts": fuzz(
    300,
    textNear(fc.constantFrom(STATS, TABLE), ',=/\n -e9"\\'),
    async (text) => {
      haproxy.ask = async () => text;
      for (const line of (await metrics.render()).split("\n"))
        assert.match(line, /^$|^#|^\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? \d[\d.e+-]*$/s);
    },
    [STATS.slice(0, STATS.indexOf(",3")), STATS.replace("10", "-1"), TABLE.replace("20", "2e999")],
  ),

  "the endpoints that TCP and UDP are sent to are addresses with ports": fuzz(
    600,
    textNear(
      fc.array(endpoint, { maxLength: 3 }).map((all) => all.join(" ")),
      "[]:. 0f\n;",
    ),
    (text) => {
      for (const one of poolsIn([{ data: { pool: text } }]).get("pool")) {
        const { ip, port } = parseEndpoint(one);
        assert(isIP(ip) && port > 0 && port < 65_536 && endpointAt(ip, port) === one);
      }
    },
  ),

  "a routing unpacks whole or not at all": fuzz(
    300,
    bytesNear(fc.constant(packed(ROUTING))),
    (bytes) =>
      assert(
        [ROUTING, undefined, ""].includes(
          unpackRouting({ data: { "routing.json.gz": bytes.toString("base64") } }),
        ),
      ),
    // It would unpack to a gibibyte.
    [Buffer.concat(Array(1024).fill(packed(" ".repeat(2 ** 20))))],
  ),

  "a proxy's report is left out, or has its form": fuzz(
    300,
    jsonNear(fc.constant({ generation: 1, stamps: ["a"], unfetched: [{ source: "s", hasKeys: true }] })),
    (text) => {
      const report = readReport(text);
      if (report)
        assert(Number.isInteger(report.generation) && report.stamps.every((one) => typeof one === "string"));
    },
  ),
};
