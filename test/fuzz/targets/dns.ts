import assert from "node:assert/strict";
import { Readable } from "node:stream";
import dns from "dns-packet";
import * as fc from "fast-check";
import { AnswerStreams, resolvedIn } from "../../../src/agent/lookups/answers.ts";
import { attempt } from "../../../src/util/errors.ts";
import { canonicalAddress, ipBytes } from "../../../src/util/ip/address.ts";
import { answer } from "../../../src/workloads/dns/filter.ts";
import { framed, messagesOf } from "../../../src/workloads/dns/wire.ts";
import { bytesNear, bytesOf, chunkSizes, fuzz, inChunks } from "../support.ts";

const [OWN, HIDDEN] = ["db.shop.svc.cluster.local", "db.bank.svc.cluster.local"];
const name = fc.constantFrom(OWN, HIDDEN, "DB.Bank.pod.Cluster.Local", "a.example", "1.0.96.10.in-addr.arpa");
const isHidden = (text) => /\.bank\.(svc|pod)\.cluster\.local("|$)/i.test(text);
const record = fc.tuple(name, name, fc.nat(7)).map(([owner, target, at]) => ({
  name: owner,
  ttl: 30,
  ...[
    { type: "A", data: "192.0.2.1" },
    { type: "AAAA", data: "2001:db8::1" },
    { type: "CNAME", data: target },
    { type: "PTR", data: target },
    { type: "SRV", data: { port: 1, target } },
    { type: "TXT", data: ["a", "b"] },
    { type: "NSEC", data: { nextDomain: "b.example", rrtypes: ["A", "CAA"] } },
    { type: "SOA", data: { mname: "ns.example", rname: "root.example" } },
  ][at],
}));
const EDNS = { name: ".", type: "OPT", options: [{ code: 8, ip: "192.0.2.0", sourcePrefixLength: 24 }] };
const questions = fc.tuple(fc.record({ name, type: fc.constantFrom("A", "SRV", "PTR", "AXFR") }));
const query = fc
  .record({ id: fc.nat(0xffff), questions, additionals: fc.subarray([EDNS]) })
  .map((packet) => dns.encode(packet));
const response = fc
  .record({ questions, answers: fc.array(record, { maxLength: 4 }), additionals: fc.subarray([EDNS]) })
  .map((packet) => dns.encode({ ...packet, type: "response" }));

const visibility = async () => ({ namespaces: ["shop"], services: [] });
const ask = (bytes, forward) => answer(bytes, { domain: "cluster.local", visibility, forward });
const queryFor = (text) => dns.encode({ questions: [{ name: text, type: "A" }] });

/** A query whose first label has these bytes. */
function withLabel(...bytes) {
  const message = queryFor(`${"x".repeat(bytes.length)}.${HIDDEN}`);
  message.set(bytes, 13);
  return message;
}

/** Each name points to the one before, so the work of decoding grows with the square of the size. */
function withChainedNames(count) {
  const first = queryFor(OWN);
  first.writeUInt16BE(count, 10);
  const records = Array.from({ length: count }, (_, at) => {
    const bytes = Buffer.from("000000630001000000000000", "hex");
    bytes.writeUInt16BE(0xc000 + (at === 0 ? 12 : first.length + 12 * (at - 1)));
    return bytes;
  });
  return Buffer.concat([first, ...records]);
}

function segment(sequence, flags, data) {
  const header = Buffer.alloc(20);
  header.writeUInt32BE(sequence >>> 0, 4);
  header.set([5 << 4, flags], 12);
  return {
    source: "192.0.2.53",
    destination: "10.0.0.1",
    protocol: 6,
    segment: Buffer.concat([header, data]),
  };
}
const messages = fc.array(bytesOf({ maxLength: 300 }), { maxLength: 4 });

export const properties = {
  "the filter forwards no hidden name and no crowd of records, and its own replies repeat the question": fuzz(
    1500,
    bytesNear(query),
    async (bytes) => {
      let forwarded;
      const reply = await ask(bytes, (sent) => Promise.reject(new Error(String((forwarded = sent).length))));
      if (forwarded) {
        const packet = dns.decode(forwarded);
        assert(packet.questions.length === 1 && !isHidden(packet.questions[0].name));
        assert(packet.additionals.length < 100);
      }
      if (!reply) return assert(!forwarded);
      assert.equal(dns.decode(reply).type, "response");
      // A client drops a reply whose ID or question differs from its own.
      assert.deepEqual(reply.subarray(0, 2), bytes.subarray(0, 2));
      assert.deepEqual(reply.subarray(12), bytes.subarray(12, reply.length));
    },
    [withLabel(...Array(30).fill(0xff)), withLabel(0x2e, 0x2e), withChainedNames(1000)],
  ),

  "the filter passes on no answer with a hidden name, whatever cluster DNS replies": fuzz(
    500,
    fc.tuple(fc.constantFrom(OWN, "a.example", "1.0.96.10.in-addr.arpa"), bytesNear(response)),
    async ([asked, upstream]) => {
      const { answers } = dns.decode(await ask(queryFor(asked), async () => upstream));
      const names = answers.flatMap((one) => [one.name, one.data?.target ?? one.data]);
      assert(!names.some((one) => typeof one === "string" && isHidden(one)));
    },
  ),

  "an answer opens only addresses that it holds, under the name that was asked for": fuzz(
    1500,
    bytesNear(response),
    (bytes) => {
      for (const { names, address, ttlSeconds } of resolvedIn(bytes)) {
        assert(bytes.includes(ipBytes(address)) && address === canonicalAddress(address));
        assert.equal(names[0], dns.decode(bytes).questions[0].name.toLowerCase().replace(/\.$/, ""));
        assert(Number.isInteger(ttlSeconds) && ttlSeconds >= 0);
      }
    },
  ),

  "an answer opens its address, unless it is cut short": fuzz(
    200,
    fc.tuple(fc.ipV4(), fc.nat(0x7fff_ffff), fc.nat(40)),
    ([address, ttl, cut]) => {
      const answers = [{ name: OWN, type: "A", ttl, data: address }];
      const bytes = dns.encode({ type: "response", questions: [{ name: OWN, type: "A" }], answers });
      assert.deepEqual(resolvedIn(bytes), [{ names: [OWN], address, ttlSeconds: ttl }]);
      assert.deepEqual(resolvedIn(bytes.subarray(0, -1 - cut)), []);
    },
  ),

  "a TCP stream gives its whole messages, however it is split, and nothing else": fuzz(
    200,
    fc.tuple(bytesNear(messages.map((all) => Buffer.concat([...all, Buffer.of(1)].map(framed)))), chunkSizes),
    async ([stream, sizes]) => {
      const found = [];
      for await (const one of messagesOf(Readable.from(inChunks(stream, sizes)))) found.push(framed(one));
      const whole = Buffer.concat(found);
      assert.deepEqual(whole, stream.subarray(0, whole.length));
      const rest = stream.subarray(whole.length);
      assert(rest.length < 2 + (attempt(() => rest.readUInt16BE()) ?? 0));
    },
  ),

  "segments give each message once, when they repeat, come early or wrap around": fuzz(
    200,
    fc.tuple(messages, chunkSizes, fc.oneof(fc.nat(), fc.integer({ min: -300, max: -1 })), fc.nat(5)),
    ([sent, sizes, start, overlap]) => {
      const [streams, stream, found] = [new AnswerStreams(), Buffer.concat(sent.map(framed)), []];
      streams.messagesIn(segment(start, 0x12, Buffer.alloc(0)));
      let at = 0;
      for (const { length } of inChunks(stream, sizes)) {
        assert.equal(streams.messagesIn(segment(start + 2 + at, 0x10, Buffer.of(1))), undefined);
        const from = Math.max(at - overlap, 0);
        at += length;
        const next = segment(start + 1 + from, 0x10, stream.subarray(from, at));
        found.push(...streams.messagesIn(next), ...streams.messagesIn(next));
      }
      assert.deepEqual(found, sent);
    },
  ),

  "damaged segments give no more bytes than they have": fuzz(
    300,
    fc.array(bytesNear(response.map((bytes) => segment(1, 0x10, framed(bytes)).segment)), { maxLength: 4 }),
    (segments) => {
      const [streams, opening] = [new AnswerStreams(), segment(0, 0x12, Buffer.alloc(0))];
      streams.messagesIn(opening);
      const found = segments.flatMap((bytes) => streams.messagesIn({ ...opening, segment: bytes }) ?? []);
      assert(Buffer.concat(found).length <= Buffer.concat(segments).length);
    },
  ),
};
