// Reads and changes a namespace's routes, rules, neighbours and addresses.

import { getOrCreate, unique } from "../../util/collections.ts";
import { attempt, UserError } from "../../util/errors.ts";
import { bitsOf, familyOfText, ipBytes, readIP } from "../../util/ip/address.ts";
import { type Entry, spell } from "../ip/entries.ts";
import { ROUTE_PROTOCOL } from "../names.ts";
import { ADDRESS_FAMILY, join, u8, u16, u32 } from "./bytes.ts";
import { linkIndex, linkName } from "./ifreq.ts";
import { AF, ERRNO } from "./libc.ts";
import { attribute, attributesIn, type Message, NETLINK, type NetlinkSocket, NLM_F } from "./netlink.ts";
import type { Netns } from "./netns.ts";
import { decodeEntry, encodeEntry, GET, linkOf, NTF, RTA, RTM_NEW } from "./rtnetlink.ts";

const IS_GONE = [ERRNO.ESRCH, ERRNO.ENOENT, ERRNO.ENODEV, ERRNO.EADDRNOTAVAIL];

const PREFIX_LENGTH_AT = 1;

const routesOf = (protocol: number): Message => ({
  type: RTM_NEW.ROUTE + GET,
  body: join(u8(0, 0, 0, 0, 0, protocol, 0, 0), u32(0)),
});
const neighboursOf = (family: number, flags: number): Message => ({
  type: RTM_NEW.NEIGH + GET,
  body: join(u32(family), u32(0), u16(0), u8(flags, 0)),
});

const LISTINGS = {
  routes: routesOf(0),
  defaultRoutes: routesOf(0),
  /** A node may have a million others. */
  ownRoutes: routesOf(ROUTE_PROTOCOL),
  rules: { type: RTM_NEW.RULE + GET, body: Buffer.alloc(12) },
  addresses: { type: RTM_NEW.ADDR + GET, body: Buffer.alloc(8) },
  neighbours: neighboursOf(0, 0),
  proxies: neighboursOf(0, NTF.PROXY),
  fdb: neighboursOf(AF.BRIDGE, 0),
};

/** Decodes what arrives on this socket. A link that has gone has no name. */
export function entryReader({ fd }: NetlinkSocket): (message: Message) => Entry | undefined {
  const names = new Map<number, string>();
  return (message) =>
    decodeEntry(message, (index) => getOrCreate(names, index, () => linkName(fd, index) ?? ""));
}

export function listEntries(netns: Netns, ...listings: (keyof typeof LISTINGS)[]): Promise<Entry[]> {
  return netns.netlink(NETLINK.ROUTE, async (socket) => {
    const read = entryReader(socket);
    const found: Entry[] = [];
    for (const listing of listings)
      await socket.dump(LISTINGS[listing], (message) => {
        if (listing === "defaultRoutes" && message.body[PREFIX_LENGTH_AT] !== 0) return;
        const entry = read(message);
        if (entry) found.push(entry);
      });
    return found;
  });
}

/** Each replaces the entry that has its key. One that fails holds up no others. */
export async function addEntries(netns: Netns, entries: readonly Entry[]): Promise<void> {
  const [stranded] = await changeEntries(netns, entries, false);
  if (stranded) throw new UserError(`add ${spell(stranded)}: there is no such link`);
}

/** One that is not there is no error. */
export async function removeEntries(netns: Netns, entries: readonly Entry[]): Promise<void> {
  await changeEntries(netns, entries, true);
}

/** Gives the entries whose link is missing. */
async function changeEntries(netns: Netns, entries: readonly Entry[], isDeletion: boolean): Promise<Entry[]> {
  if (entries.length === 0) return [];
  return netns.netlink(NETLINK.ROUTE, async (socket) => {
    // Each miss makes the kernel look for a module of that name.
    const indexes = new Map(
      unique(entries.map(linkOf)).map((link) => [link, link === undefined ? 0 : linkIndex(socket.fd, link)]),
    );
    const placed = entries.map((entry) => ({ entry, index: indexes.get(linkOf(entry)) }));
    await socket.change(
      placed.flatMap(({ entry, index }) =>
        index === undefined
          ? []
          : {
              ...encodeEntry(entry, index, isDeletion),
              flags: isDeletion ? 0 : NLM_F.CREATE | (entry.type === "rule" ? NLM_F.EXCL : NLM_F.REPLACE),
              describe: () => `${isDeletion ? "delete" : "add"} ${spell(entry)}`,
              harmless: isDeletion ? IS_GONE : [ERRNO.EEXIST],
            },
      ),
    );
    return placed.flatMap(({ entry, index }) => (index === undefined ? entry : []));
  });
}

/** The address that the namespace would send to this one from, if it has a route. */
export function sourceFor(netns: Netns, ip: string): Promise<string | undefined> {
  const family = familyOfText(ip);
  const header = Buffer.concat([u8(ADDRESS_FAMILY[family], bitsOf(family))], 12);
  const request = { type: RTM_NEW.ROUTE + GET, body: join(header, attribute(RTA.DST, ipBytes(ip))) };
  return netns.netlink(NETLINK.ROUTE, (socket) => {
    const source = attributesIn(attempt(() => socket.ask(request))?.[0]?.body, 12)[RTA.PREFSRC];
    return source && readIP(source);
  });
}
