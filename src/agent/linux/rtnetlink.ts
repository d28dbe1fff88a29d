// Entries as rtnetlink's messages, and back. See rtnetlink(7).

import { familyOfText, ipBytes, readIP } from "../../util/ip/address.ts";
import type { Entry, Route, Rule } from "../ip/entries.ts";
import { ROUTE_PROTOCOL } from "../names.ts";
import { ADDRESS_FAMILY, ifSet, join, macBytes, readMac, u8, u16, u32 } from "./bytes.ts";
import { AF } from "./libc.ts";
import { attribute, attributesIn, type Message } from "./netlink.ts";

/** Each creates an object. The next number deletes one, and the one after that gets it. */
export const RTM_NEW = { LINK: 16, ADDR: 20, ROUTE: 24, NEIGH: 28, RULE: 32 };
export const [DELETE, GET] = [1, 2];

export const RTA = { DST: 1, OIF: 4, GATEWAY: 5, PRIORITY: 6, PREFSRC: 7, TABLE: 15, VIA: 18 };
const FRA = { DST: 1, SRC: 2, PRIORITY: 6, FWMARK: 10, TABLE: 15, FWMASK: 16, DPORT_RANGE: 24 };
const NDA = { DST: 1, LLADDR: 2, VNI: 7, PROTOCOL: 12 };
const IFA = { ADDRESS: 1, LOCAL: 2 };
const RTN = { unicast: 1, blackhole: 6, unreachable: 7 };
const RT_SCOPE = { UNIVERSE: 0, LINK: 253, NOWHERE: 255 };
const NUD = { LEARNT: 0x1f, FAILED: 0x20, NOARP: 0x40, PERMANENT: 0x80 };
export const NTF = { SELF: 2, PROXY: 8 };
const RTPROT_BOOT = 3;
const RTNH_F_ONLINK = 4;
const FR_ACT_TO_TBL = 1;
const IFA_F_NODAD = 2;
const EVERY_BIT = 0xffff_ffff;

const familyByte = (address: string): number => ADDRESS_FAMILY[familyOfText(address)];

function split(prefix = "0.0.0.0/0"): { bytes: Buffer | undefined; length: number } {
  const [address = "", length] = prefix.split("/");
  return { bytes: length === "0" ? undefined : ipBytes(address), length: Number(length) };
}

/** The link that an entry is on, if any. */
export function linkOf(entry: Entry): string | undefined {
  if (entry.type === "route") return typeof entry.way === "string" ? undefined : entry.way.link;
  return entry.type === "rule" ? undefined : entry.link;
}

/** The message that creates or deletes an entry. `link` is the index of its link. */
export function encodeEntry(entry: Entry, link: number, isDeletion: boolean): Message {
  const message = (type: number, ...parts: Buffer[]): Message => ({
    type: isDeletion ? type + DELETE : type,
    body: join(...parts),
  });
  const neighbour = (family: number, state: number, flags: number, ...attributes: Buffer[]): Message =>
    message(RTM_NEW.NEIGH, u32(family), u32(link), u16(state), u8(flags, 0), ...attributes);
  switch (entry.type) {
    case "route":
      return message(RTM_NEW.ROUTE, ...routeParts(entry, link, isDeletion));
    case "rule":
      return message(RTM_NEW.RULE, ...ruleParts(entry));
    case "address": {
      const { bytes, length } = split(entry.address);
      const family = familyByte(entry.address);
      const header = u8(family, length, family === AF.INET6 ? IFA_F_NODAD : 0, RT_SCOPE.UNIVERSE);
      return message(
        RTM_NEW.ADDR,
        header,
        u32(link),
        attribute(IFA.LOCAL, bytes),
        attribute(IFA.ADDRESS, bytes),
      );
    }
    case "neighbour":
    case "proxy": {
      const [family, to] = [familyByte(entry.address), attribute(NDA.DST, ipBytes(entry.address))];
      return entry.type === "proxy"
        ? neighbour(family, NUD.PERMANENT, NTF.PROXY, to, attribute(NDA.PROTOCOL, u8(ROUTE_PROTOCOL)))
        : neighbour(family, NUD.PERMANENT, 0, to, attribute(NDA.LLADDR, macBytes(entry.mac)));
    }
    case "fdb":
      return neighbour(
        AF.BRIDGE,
        NUD.NOARP | NUD.PERMANENT,
        NTF.SELF,
        attribute(NDA.LLADDR, macBytes(entry.mac)),
        attribute(NDA.DST, ipBytes(entry.remote)),
        attribute(NDA.VNI, ifSet(entry.vni, u32)),
      );
  }
}

function routeParts(
  { to, table, metric, protocol, way, source }: Route,
  link: number,
  isDeletion: boolean,
): Buffer[] {
  const [family, { bytes, length }] = [familyByte(to), split(to)];
  const { via, isOnLink } = typeof way === "string" ? { via: undefined, isOnLink: false } : way;
  const type = RTN[typeof way === "string" ? way : "unicast"];
  const scope = type === RTN.unicast && !via ? RT_SCOPE.LINK : RT_SCOPE.UNIVERSE;
  const gateway = (address: string): Buffer =>
    familyByte(address) === family
      ? attribute(RTA.GATEWAY, ipBytes(address))
      : attribute(RTA.VIA, join(u16(familyByte(address)), ipBytes(address)));
  return [
    u8(family, length, 0, 0, 0),
    isDeletion ? u8(protocol ?? 0, RT_SCOPE.NOWHERE, 0) : u8(protocol ?? RTPROT_BOOT, scope, type),
    u32(isOnLink && !isDeletion ? RTNH_F_ONLINK : 0),
    attribute(RTA.DST, bytes),
    attribute(RTA.TABLE, u32(table)),
    attribute(RTA.PRIORITY, ifSet(metric, u32)),
    attribute(RTA.OIF, link > 0 ? u32(link) : undefined),
    ...(isDeletion ? [] : [attribute(RTA.PREFSRC, ifSet(source, ipBytes)), ...(via ? [gateway(via)] : [])]),
  ];
}

function ruleParts({ family, priority, table, mark, mask, port, ...rule }: Rule): Buffer[] {
  const [from, to] = [split(rule.from), split(rule.to)];
  return [
    u8(ADDRESS_FAMILY[family], to.length, from.length, 0, 0, 0, 0, FR_ACT_TO_TBL),
    u32(0),
    attribute(FRA.PRIORITY, u32(priority)),
    attribute(FRA.TABLE, u32(table)),
    attribute(FRA.FWMARK, ifSet(mark, u32)),
    attribute(FRA.FWMASK, ifSet(mask, u32)),
    attribute(FRA.SRC, from.bytes),
    attribute(FRA.DST, to.bytes),
    attribute(
      FRA.DPORT_RANGE,
      ifSet(port, (one) => join(u16(one), u16(one))),
    ),
  ];
}

const BPF = { LOAD_BYTE: 0x30, JUMP_IF_EQUAL: 0x15, JUMP_IF_SET: 0x45, RETURN: 0x06 };
const instruction = (code: number, value: number, ifTrue = 0, ifFalse = 0): Buffer =>
  join(u16(code), u8(ifTrue, ifFalse), u32(value));

/** A socket filter that drops the events of learnt neighbours, which a workload can cause at will. */
export const WITHOUT_LEARNT_NEIGHBOURS = join(
  // The message's type, and then the neighbour's state.
  instruction(BPF.LOAD_BYTE, 4),
  instruction(BPF.JUMP_IF_EQUAL, RTM_NEW.NEIGH, 1),
  instruction(BPF.JUMP_IF_EQUAL, RTM_NEW.NEIGH + DELETE, 0, 3),
  instruction(BPF.LOAD_BYTE, 24),
  instruction(BPF.JUMP_IF_SET, NUD.LEARNT, 0, 1),
  instruction(BPF.RETURN, 0),
  instruction(BPF.RETURN, EVERY_BIT),
);

type NameOf = (index: number) => string;

/** Nothing for what the agent never makes, such as a local route or a neighbour that the kernel has learnt. */
export function decodeEntry({ type, body }: Message, nameOf: NameOf): Entry | undefined {
  const family = body.readUInt8();
  if (![AF.INET, AF.INET6, AF.BRIDGE].includes(family)) return undefined;
  switch (type & ~DELETE) {
    case RTM_NEW.ROUTE:
      return decodeRoute(body, nameOf);
    case RTM_NEW.RULE:
      return decodeRule(body);
    case RTM_NEW.NEIGH:
      return decodeNeighbour(body, nameOf(body.readInt32LE(4)));
    case RTM_NEW.ADDR: {
      const { [IFA.ADDRESS]: address, [IFA.LOCAL]: local = address } = attributesIn(body, 8);
      const scope = body[3] === RT_SCOPE.UNIVERSE ? undefined : body[3] === RT_SCOPE.LINK ? "link" : "other";
      return (
        local && {
          type: "address",
          address: `${readIP(local)}/${body[1]}`,
          link: nameOf(body.readInt32LE(4)),
          scope,
        }
      );
    }
    default:
      return undefined;
  }
}

function decodeRoute(body: Buffer, nameOf: NameOf): Route | undefined {
  const [family, length, , , , protocol, , type] = body;
  const found = attributesIn(body, 12);
  const [link, source] = [found[RTA.OIF]?.readInt32LE(), found[RTA.PREFSRC]];
  const via = found[RTA.GATEWAY] ?? found[RTA.VIA]?.subarray(2);
  const isOnLink = (body.readUInt32LE(8) & RTNH_F_ONLINK) !== 0 || undefined;
  const way =
    type === RTN.unicast && link !== undefined
      ? { link: nameOf(link), via: via && readIP(via), isOnLink }
      : (["blackhole", "unreachable"] as const).find((name) => RTN[name] === type);
  return (
    way && {
      type: "route",
      to: `${readIP(found[RTA.DST] ?? Buffer.alloc(family === AF.INET ? 4 : 16))}/${length}`,
      table: found[RTA.TABLE]?.readUInt32LE() ?? 0,
      metric: found[RTA.PRIORITY]?.readUInt32LE(),
      protocol,
      way,
      source: source && readIP(source),
    }
  );
}

/** Only as far as a router's rules go, which match nothing but the mark. */
function decodeRule(body: Buffer): Rule {
  const found = attributesIn(body, 12);
  const number = (type: number): number | undefined => found[type]?.readUInt32LE();
  const mask = number(FRA.FWMASK);
  return {
    type: "rule",
    family: body[0] === AF.INET ? "IPv4" : "IPv6",
    priority: number(FRA.PRIORITY) ?? 0,
    table: number(FRA.TABLE) ?? 0,
    mark: mask === undefined ? undefined : (number(FRA.FWMARK) ?? 0),
    mask: mask === EVERY_BIT ? undefined : mask,
  };
}

function decodeNeighbour(body: Buffer, link: string): Entry | undefined {
  const {
    [NDA.DST]: to,
    [NDA.LLADDR]: mac,
    [NDA.VNI]: vni,
    [NDA.PROTOCOL]: protocol,
  } = attributesIn(body, 12);
  if (!to) return undefined;
  const address = readIP(to);
  if (body.readUInt8(10) & NTF.PROXY)
    return protocol?.[0] === ROUTE_PROTOCOL ? { type: "proxy", address, link } : undefined;
  // That is how the kernel says that a permanent one is being deleted.
  if (body.readUInt16LE(8) & NUD.FAILED) return { type: "neighbour", address, link, mac: "" };
  if (!mac || !(body.readUInt16LE(8) & NUD.PERMANENT)) return undefined;
  return body[0] === AF.BRIDGE
    ? { type: "fdb", mac: readMac(mac), link, remote: address, vni: vni?.readUInt32LE() }
    : { type: "neighbour", address, link, mac: readMac(mac) };
}
