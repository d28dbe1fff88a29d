import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AddressBlock } from "../../../src/api/address-block.ts";
import { Network } from "../../../src/api/network.ts";
import { keyOf } from "../../../src/api/object.ts";
import { Cache } from "../../../src/kube/cache.ts";
import { Tracker } from "../../../src/kube/reader.ts";
import { spaces } from "../../../src/network/ipam/spaces.ts";
import { intervalSet } from "../../../src/util/ip/intervals.ts";
import { parseAddressOrPrefix } from "../../../src/util/ip/prefix.ts";
import { check, stored } from "../../support/property.ts";

const HOLDER = { kind: "NetworkInterface", name: "a", uid: "a", since: "2030-01-01T00:00:00Z" };
const hosts = (first) => (offsets) => offsets.map((offset) => `10.0.0.${first + offset}`);
const BLOCKS = [
  { name: "prod.10.0.0.0-26", prefix: "10.0.0.0/26", addressesOf: hosts(60) },
  { name: "prod.10.0.0.64-26", prefix: "10.0.0.64/26", addressesOf: hosts(64) },
  { name: "made-by-hand", prefix: "10.0.0.64/26", addressesOf: hosts(64) },
  { name: "prod.10.0.0.128-26", prefix: "10.0.0.128/26", addressesOf: hosts(62) },
  { name: "prod.10.0.0.0-25", prefix: "10.0.0.0/25", addressesOf: () => ["10.0.0.0/25"] },
];
const step = fc.record({
  block: fc.constantFrom(...BLOCKS),
  offsets: fc.uniqueArray(fc.nat(3)),
  isRead: fc.boolean(),
});

test("a Network's taken addresses, kept up change by change, equal those of all its blocks", () => {
  check(
    fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
      const cache = new Cache([Network, AddressBlock], { error: ({ err }) => expect.fail(String(err)) });
      const read = new Tracker(cache, () => undefined, "test");
      let version = 0;
      const apply = (kind, type, object) => {
        const metadata = { ...object.metadata, resourceVersion: String(++version) };
        cache.store(kind).apply({ type, object: { ...object, metadata } });
      };
      const network = stored(Network, "prod", { prefixes: ["10.0.0.0/24"] });
      apply(Network, "ADDED", network);

      const held = new Map();
      for (const [at, { block, offsets, isRead }] of steps.entries()) {
        const addresses = offsets.length > 0 ? block.addressesOf(offsets) : [];
        const holders = addresses.map((address) => ({ ...HOLDER, address }));
        const spec = { networkRef: { name: "prod" }, prefix: block.prefix, holders };
        apply(
          AddressBlock,
          holders.length > 0 ? "MODIFIED" : "DELETED",
          stored(AddressBlock, block.name, spec),
        );
        held.set(block.name, addresses);
        if (!isRead && at < steps.length - 1) continue;
        const expected = intervalSet([...held.values()].flat().map(parseAddressOrPrefix));
        expect(read.get(spaces, keyOf(network)).taken).toEqual(expected);
      }
    }),
  );
});
