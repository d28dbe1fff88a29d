// Netlink's messages, and the packets in them.

import assert from "node:assert/strict";
import { isIP } from "node:net";
import * as fc from "fast-check";
import { readEvent } from "../../../src/agent/flows/events.ts";
import { be16, be32, cString, join, socketAddress, u8, u16, u32 } from "../../../src/agent/linux/bytes.ts";
import { decodeLink } from "../../../src/agent/linux/links.ts";
import { attribute, attributesIn, listIn, messagesIn, nested } from "../../../src/agent/linux/netlink.ts";
import { portsOf, readPacket, withChecksum } from "../../../src/agent/linux/packet.ts";
import { decodeEntry, encodeEntry } from "../../../src/agent/linux/rtnetlink.ts";
import { readPeer } from "../../../src/agent/linux/wireguard.ts";
import { ipBytes, readIP } from "../../../src/util/ip/address.ts";
import { bytesNear, bytesOf, fuzz } from "../support.ts";

const address = (length) => bytesOf({ minLength: length, maxLength: length }).map(readIP);
const flow = fc.constantFrom(4, 16).chain((length) =>
  fc.record({
    from: address(length),
    to: address(length),
    ports: fc.tuple(fc.nat(0xffff), fc.nat(0xffff)),
    protocol: fc.constantFrom(6, 17),
    extensions: fc.array(fc.constantFrom(0, 43, 60), { maxLength: 3 }),
  }),
);

function packetOf({ from, to, ports, protocol, extensions }) {
  const [addresses, segment] = [[from, to].map(ipBytes), [...ports.map(be16), Buffer.alloc(17, 7)]];
  if (isIP(from) === 4) {
    const header = [u8(0x45 + extensions.length), Buffer.alloc(8), u8(protocol, 0, 0), ...addresses];
    return join(...header, ...extensions.map(u32), ...segment);
  }
  const [first, ...later] = [...extensions, protocol];
  const options = later.map((next) => join(u8(next, 1), Buffer.alloc(14)));
  return join(u8(0x60, 0, 0, 0, 0, 0, first, 64), ...addresses, ...options, ...segment);
}

const [LOGGED, TRACKED] = [0x400, 0x100];
const logged = (packet) => join(u32(0), attribute(2, be32(1)), attribute(9, packet));

function tracked({ from, to, ports, protocol }) {
  const first = isIP(from) === 4 ? 1 : 3;
  const tuple = (type, ips, [source, destination]) =>
    nested(
      type,
      nested(1, ...ips.map((ip, at) => attribute(first + at, ipBytes(ip)))),
      nested(2, attribute(1, u8(protocol)), attribute(2, be16(source)), attribute(3, be16(destination))),
    );
  return join(
    u32(0),
    tuple(1, [from, to], ports),
    tuple(2, [to, from], ports.toReversed()),
    attribute(8, be32(5)),
  );
}

const values = fc.array(bytesOf({ maxLength: 9 }), { minLength: 1, maxLength: 5 });
const asAttributes = (all) => join(...all.map((value, at) => attribute(at, value)));
const asMessages = (all) =>
  join(
    ...all.map((body) =>
      Buffer.concat([u32(16 + body.length), u16(20), Buffer.alloc(10), body], 16 + ((body.length + 3) & ~3)),
    ),
  );

const entry = flow.chain(({ from, to }) =>
  fc.constantFrom(
    { type: "address", address: `${from}/24`, link: "eth0" },
    { type: "route", to: `${to}/32`, table: 300, metric: 5, way: { link: "eth0", via: from } },
    { type: "neighbour", address: to, link: "eth0", mac: "02:00:00:00:00:01" },
    { type: "fdb", remote: to, link: "eth0", mac: "02:00:00:00:00:01", vni: 200 },
    { type: "rule", family: "IPv4", priority: 9, table: 300, mark: 1, mask: 255 },
  ),
);
const link = flow.map(({ from, ports }) =>
  join(
    Buffer.alloc(16),
    attribute(3, cString("eth0")),
    attribute(4, u32(1500)),
    nested(
      18,
      attribute(1, cString("vxlan")),
      nested(2, attribute(4, ipBytes(from)), attribute(15, be16(ports[0]))),
    ),
  ),
);

const KEY = Buffer.alloc(32, 7);
const peerOf = ({ to, ports }) =>
  join(
    attribute(1, KEY),
    attribute(4, socketAddress(to, ports[0])),
    nested(9, nested(0, attribute(2, ipBytes(to)))),
  );

/** The kernel is trusted to give a field its size. A read past one's end must still throw, and make nothing up. */
function unlessCutShort(decode) {
  try {
    return decode();
  } catch (error) {
    if (error instanceof RangeError || error.message.startsWith("ipaddr: ")) return undefined;
    throw error;
  }
}

export const properties = {
  "attributes and messages come back as they were written": fuzz(200, values, (all) => {
    assert.deepEqual([attributesIn(asAttributes(all)), listIn(asAttributes(all))], [all, all]);
    assert.deepEqual(
      Array.from(messagesIn(asMessages(all)), ({ body }) => body),
      all,
    );
  }),

  "any bytes give no more attributes or messages than they have room for": fuzz(
    1000,
    bytesNear(fc.oneof(values.map(asAttributes), values.map(asMessages))),
    (bytes) => {
      const room = (parts, header) =>
        parts.reduce((sum, { length }) => sum + header + length, 0) <= bytes.length;
      assert(room(Object.values(attributesIn(bytes)), 4) && room(listIn(bytes), 4));
      assert(
        room(
          Array.from(messagesIn(bytes), ({ body }) => body),
          16,
        ),
      );
    },
    // A length of zero, and half a header.
    [Buffer.alloc(16), u8(16, 0)],
  ),

  "a logged packet and a tracked flow give their addresses and ports": fuzz(300, flow, (given) => {
    const { from, to, ports } = given;
    for (const message of [
      { type: LOGGED, body: logged(packetOf(given)) },
      { type: TRACKED, body: tracked(given) },
    ]) {
      const { source, target, protocol } = readEvent(message);
      assert.deepEqual(
        [source, target],
        [
          { ip: from, port: ports[0] },
          { ip: to, port: ports[1] },
        ],
      );
      assert.equal(protocol, given.protocol === 6 ? "TCP" : "UDP");
    }
  }),

  "whatever a workload sends is read without an error, and its ports never come from the IP header": fuzz(
    1500,
    bytesNear(flow.map(packetOf)),
    (bytes) => {
      const [event, packet] = [readEvent({ type: LOGGED, body: logged(bytes) }), readPacket(bytes)];
      if (!packet) return assert.equal(event, undefined);
      assert(isIP(event.source.ip) && isIP(event.source.ip) === isIP(event.target.ip));
      assert.deepEqual(
        [event.source.port, event.target.port].filter((port) => port !== undefined),
        portsOf(packet),
      );
      assert(packet.segment.length <= bytes.length - 20);
    },
    [join(u8(0x40), Buffer.alloc(19))],
  ),

  "a finished checksum adds up": fuzz(200, fc.tuple(flow, bytesOf({ maxLength: 60 })), ([given, data]) => {
    const packet = readPacket(join(packetOf(given), data));
    const segment = withChecksum(packet);
    const all = join(
      ipBytes(given.from),
      ipBytes(given.to),
      be16(given.protocol),
      be16(segment.length),
      segment,
    );
    assert.equal(BigInt(`0x${all.toString("hex")}${all.length % 2 ? "00" : ""}`) % 0xffffn, 0n);
  }),

  "damaged messages of conntrack and NFLOG give addresses or nothing": fuzz(
    1000,
    fc.oneof(
      fc.record({ type: fc.constant(TRACKED), body: bytesNear(flow.map(tracked)) }),
      fc.record({ type: fc.constant(LOGGED), body: bytesNear(flow.map(packetOf).map(logged)) }),
    ),
    (message) => {
      const event = unlessCutShort(() => readEvent(message));
      for (const { ip } of event ? [event.source, event.target] : []) assert(ip === "" || isIP(ip), ip);
    },
  ),

  "a WireGuard peer gives its key, address and port": fuzz(200, flow, (given) => {
    const expected = { publicKey: KEY.toString("base64"), address: given.to, port: given.ports[0] };
    assert.deepEqual(readPeer(peerOf(given)), expected);
  }),

  "a damaged WireGuard peer gives an address or nothing": fuzz(600, bytesNear(flow.map(peerOf)), (bytes) => {
    const found = unlessCutShort(() => readPeer(bytes))?.address;
    assert(!found || isIP(found), found);
  }),

  "routes, rules and neighbours come back as they were written": fuzz(200, entry, (given) => {
    const found = JSON.parse(JSON.stringify(decodeEntry(encodeEntry(given, 2, false), () => "eth0")));
    assert.deepEqual({ ...found, ...given }, found);
  }),

  "damaged routes, rules, neighbours and links give addresses or nothing": fuzz(
    1000,
    fc
      .oneof(
        entry.map((one) => encodeEntry(one, 2, false)),
        link.map((body) => ({ type: 16, body })),
      )
      .chain(({ type, body }) => fc.record({ type: fc.constant(type), body: bytesNear(fc.constant(body)) })),
    (message) => {
      const found = unlessCutShort(() => decodeLink(message) ?? decodeEntry(message, () => "eth0")) ?? {};
      for (const text of [found.address, found.to, found.remote, found.local, found.way?.via])
        assert(text === undefined || isIP(text.split("/")[0]), text);
    },
  ),
};
