import { expect, test } from "vitest";
import { dutyFor } from "../../src/agent/desired/public.ts";
import { Buckets, winnerOf } from "../../src/agent/desired/rendezvous.ts";
import { Silence } from "../../src/agent/health/silence.ts";
import { networkIdOf } from "../../src/agent/names.ts";
import { settingsFor } from "../../src/agent/system/discover.ts";
import { numbered } from "../support/objects.ts";

test("rendezvous hashing shares keys fairly, and a candidate that leaves moves only its own", () => {
  const candidates = numbered("node", 5).map((name) => ({ name }));
  const keys = Array.from({ length: 4096 }, (_, key) => key);
  const buckets = new Buckets();
  const winners = () => buckets.winners(keys.length).map(({ candidate }) => candidate);
  for (const candidate of candidates) {
    buckets.add(candidate);
    winners();
  }
  const before = winners();
  expect(before).toEqual(keys.map((key) => winnerOf(candidates.toReversed(), key)));
  for (const candidate of candidates)
    expect(before.filter((winner) => winner === candidate).length).toBeGreaterThan(700);

  buckets.delete(candidates[0]);
  const after = winners();
  expect(keys.filter((key) => before[key] !== after[key])).toEqual(
    keys.filter((key) => before[key] === candidates[0]),
  );
});

test("one Node announces a shared address, and the one that stands behind it takes over", () => {
  const dutiesAmong = (sites) =>
    sites.map((self) => {
      const rivals = sites
        .filter((site) => site !== self)
        .map((site) => ({ site, addresses: ["203.0.113.1"] }));
      return { name: self.name, ...dutyFor("203.0.113.1", rivals, { self, settings: {} }) };
    });
  const sites = numbered("node", 9).map((name) => ({ name, health: "ready" }));
  const [first, ...others] = dutiesAmong(sites).filter(({ announces }) => announces);
  const behind = dutiesAmong(sites).filter(({ standsBehind }) => standsBehind);
  expect([others, behind]).toMatchObject([[], [{ standsBehind: first.name }]]);
  const later = dutiesAmong(
    sites.map((site) => (site.name === first.name ? { ...site, health: "down" } : site)),
  );
  expect(later.filter(({ announces }) => announces)).toMatchObject([{ name: behind[0].name }]);
});

test.for([
  ["a peer that stops replying is dead", ["ab", "b", "b", "b", "b"], "a"],
  ["three misses are not enough", ["ab", "b", "b", "b", "ab", "b"], ""],
  ["one reply revives it", ["ab", "b", "b", "b", "b", "ab"], ""],
  ["a peer that has never replied may be behind a firewall", ["b", "b", "b", "b", "b"], ""],
  ["a node that hears nobody blames nobody", ["ab", "", "", "", "", "", "b"], ""],
  ["a dead peer stays dead while nobody replies", ["ab", "b", "b", "b", "b", ""], "a"],
])("%s", ([, rounds, dead]) => {
  const silence = new Silence();
  for (const replied of rounds) silence.record(new Set("ab"), new Set(replied));
  expect([...silence.dead].join("")).toBe(dead);
});

test("a node knows when it has been away for long enough to have lost its addresses", () => {
  const silence = new Silence();
  const returnsAfter = (...rounds) => {
    for (const replied of rounds) silence.record(new Set("ab"), new Set(replied));
    return silence.returns;
  };
  expect([
    returnsAfter("", "", "", "", "ab"),
    returnsAfter("", "ab"),
    returnsAfter("", "", "", "", "a"),
  ]).toEqual([0, 0, 1]);
});

const link = (name, mtu, address) => ({ name, mtu, addresses: [`${address}/24`] });
const MACHINE = {
  defaultLink: "eth0",
  links: [link("eth0", 1500, "192.0.2.1"), link("eth1", 9000, "fd00::1"), link("eth2", 1300, "10.0.0.1")],
};
const settle = (requested, machine = MACHINE) => settingsFor({ closedPrefixes: [], ...requested }, machine);

test.for([
  [
    {},
    { address: "192.0.2.1", underlay: "eth0", uplink: "eth0", mtu: 1450, closedPrefixes: ["192.0.2.0/24"] },
  ],
  [
    { address: "fd00::1" },
    { underlay: "eth1", mtu: 1500, hostAddresses: ["fd00::1", "192.0.2.1", "10.0.0.1"] },
  ],
  [{ uplink: "eth1" }, { address: "fd00::1", mtu: 8930 }],
])("the flags %j settle as %j", ([requested, expected]) => {
  expect(settle(requested)).toMatchObject(expected);
});

test.for([
  [{ address: "192.0.2.9" }, /no link has 192.0.2.9/],
  [{ uplink: "eth2" }, /MTU of 1250/],
  [{}, /no default route/, { links: [] }],
])("the flags %j are refused", ([requested, message, machine]) => {
  expect(() => settle(requested, machine)).toThrow(message);
});

test.for([
  ["netloom-200", 200],
  ["netloom-200.shop.web-1", 200],
  ["netloom-check", undefined],
  ["netloom2-200", undefined],
  ["netloom-200x", undefined],
])("the namespace %s belongs to %s", ([name, id]) => {
  expect(networkIdOf("netloom", name)).toBe(id);
});
