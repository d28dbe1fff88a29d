import { type ChildProcess, fork } from "node:child_process";
import pLimit from "p-limit";
import { UserError } from "../../util/errors.ts";
import { packagePath } from "../../util/package.ts";
import { readCString, u8 } from "./bytes.ts";
import { attributesIn, type Message, NETLINK, type NetlinkSocket, NLM_F } from "./netlink.ts";
import type { Netns } from "./netns.ts";
import type { NftReply, NftRequest } from "./nft-server.ts";

const SERVER = packagePath("dist/agent/linux/nft-server.js");

const NFT_MSG = { DELTABLE: 0xa02, GETGEN: 0xa10, GETOBJ: 0xa13 };
const NFNLGRP_NFTABLES = 7;
const ANY_FAMILY = u8(0, 0, 0, 0);

/** One request at a time, so that a crash fails only the script that caused it. */
const inTurn = pLimit(1);
let server: ChildProcess | undefined;

function startServer(): ChildProcess {
  const execArgv = ["--max-semi-space-size=1"];
  const child = fork(SERVER, { execArgv, stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const forget = (): void => {
    if (server === child) server = undefined;
  };
  child.on("error", forget).on("exit", forget).channel?.unref();
  return child;
}

function send(request: NftRequest): Promise<NftReply> {
  const child = (server ??= startServer());
  return new Promise((resolve) => {
    const finish = (reply: NftReply): void => {
      child.off("message", finish).off("exit", crashed).off("error", crashed).unref();
      child.channel?.unref();
      resolve(reply);
    };
    const crashed = (): void => finish({ error: "libnftables crashed" });
    child.on("message", finish).on("exit", crashed).on("error", crashed).ref();
    child.send(request);
  });
}

/** Runs a script as one transaction, and gives its output. Listings leave out the elements of sets. */
export async function nft(
  netns: Netns,
  lines: readonly string[],
  { isDryRun = false } = {},
): Promise<string> {
  const reply = await inTurn(send, { netns: netns.name, script: `${lines.join("\n")}\n`, isDryRun });
  if ("error" in reply) throw new UserError(`nft failed: ${reply.error}`);
  return reply.output;
}

/** A socket that hears of every transaction in the namespace. */
export function nftEvents(netns: Netns): NetlinkSocket {
  return netns.socket(NETLINK.NETFILTER).join([NFNLGRP_NFTABLES]);
}

export function deletesTable({ type, body }: Message, name: string): boolean {
  const [, table] = type === NFT_MSG.DELTABLE ? attributesIn(body, ANY_FAMILY.length) : [];
  return table !== undefined && readCString(table) === name;
}

/** It grows by one with each transaction in the namespace. */
export function generation(netns: Netns): Promise<number> {
  return netns.netlink(NETLINK.NETFILTER, (socket) => {
    const [reply] = socket.ask({ type: NFT_MSG.GETGEN, body: ANY_FAMILY });
    return attributesIn(reply?.body, ANY_FAMILY.length)[1]?.readUInt32BE() ?? 0;
  });
}

/** The packets of each named counter. */
export function counters(socket: NetlinkSocket): Map<string, number> {
  const objects = socket.ask({ type: NFT_MSG.GETOBJ, flags: NLM_F.DUMP, body: ANY_FAMILY });
  return new Map(
    objects.flatMap(({ body }) => {
      const { 2: name, 4: data } = attributesIn(body, ANY_FAMILY.length);
      const { 2: packets } = attributesIn(data);
      return name && packets ? [[readCString(name), Number(packets.readBigUInt64BE())] as const] : [];
    }),
  );
}
