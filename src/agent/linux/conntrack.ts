import { readIP } from "../../util/ip/address.ts";
import type { TrackedFlow } from "../conntrack.ts";
import { join } from "./bytes.ts";
import { ERRNO } from "./libc.ts";
import { ANY_FAMILY, attributesIn, type Message, NETLINK, NLM_F, nested, type Request } from "./netlink.ts";
import { type Netns, readSysctl } from "./netns.ts";

const IPCTNL_MSG_CT = { NEW: 0x100, GET: 0x101, DELETE: 0x102, GET_STATS_CPU: 0x104 };
const CTA = { TUPLE_ORIG: 1, TUPLE_REPLY: 2, STATUS: 3, MARK: 8 };
const IPS_SEEN_REPLY = 2;
const CTA_TUPLE = { IP: 1, PROTO: 2 };
const CTA_IP = { V4_SRC: 1, V4_DST: 2, V6_SRC: 3, V6_DST: 4 };
const CTA_PROTO = { NUM: 1, SRC_PORT: 2, DST_PORT: 3, ICMP_ID: 4, ICMPV6_ID: 7 };
const CTA_STATS_INSERT_FAILED = 9;
const PROTOCOLS: Record<number, string> = { 6: "tcp", 17: "udp" };

function readTuple(bytes: Buffer | undefined) {
  const tuple = attributesIn(bytes);
  const [ip, proto] = [attributesIn(tuple[CTA_TUPLE.IP]), attributesIn(tuple[CTA_TUPLE.PROTO])];
  const [source, destination] = [
    ip[CTA_IP.V4_SRC] ?? ip[CTA_IP.V6_SRC],
    ip[CTA_IP.V4_DST] ?? ip[CTA_IP.V6_DST],
  ];
  return {
    protocolNumber: proto[CTA_PROTO.NUM]?.[0] ?? 0,
    source: source ? readIP(source) : "",
    destination: destination ? readIP(destination) : "",
    sourcePort: proto[CTA_PROTO.SRC_PORT]?.readUInt16BE(),
    port: proto[CTA_PROTO.DST_PORT]?.readUInt16BE(),
    echoId: (proto[CTA_PROTO.ICMP_ID] ?? proto[CTA_PROTO.ICMPV6_ID])?.readUInt16BE(),
  };
}

export const NFNLGRP_CONNTRACK_NEW = 1;

type ListedFlow = TrackedFlow & { protocolNumber: number; sourcePort?: number };

function readFlow(body: Buffer): ListedFlow {
  const attributes = attributesIn(body, 4);
  const [{ protocolNumber, source, destination, sourcePort, port }, reply] = [
    readTuple(attributes[CTA.TUPLE_ORIG]),
    readTuple(attributes[CTA.TUPLE_REPLY]),
  ];
  return {
    protocol: PROTOCOLS[protocolNumber] ?? "other",
    protocolNumber,
    source,
    sourcePort,
    destination,
    port,
    replySource: reply.source,
    targetPort: reply.sourcePort,
    replyDestination: reply.destination,
    replyPort: reply.port ?? reply.echoId,
    mark: attributes[CTA.MARK]?.readUInt32BE() ?? 0,
    isAnswered: ((attributes[CTA.STATUS]?.readUInt32BE() ?? 0) & IPS_SEEN_REPLY) !== 0,
  };
}

export function readNewFlow({ type, body }: Message): ListedFlow | undefined {
  return type === IPCTNL_MSG_CT.NEW ? readFlow(body) : undefined;
}

export function countFlows(netns: Netns): number {
  return Number(netns.enter(() => readSysctl("net/netfilter/nf_conntrack_count")));
}

export function forEachFlow(netns: Netns, visit: (flow: TrackedFlow) => void): Promise<void> {
  return netns.netlink(NETLINK.NETFILTER, (socket) =>
    socket.dump({ type: IPCTNL_MSG_CT.GET, body: ANY_FAMILY }, ({ body }) => visit(readFlow(body))),
  );
}

/** Makes connection tracking forget the flows that match. */
export function deleteFlows(netns: Netns, matches: (flow: TrackedFlow) => boolean): Promise<void> {
  return netns.netlink(NETLINK.NETFILTER, async (socket) => {
    const deletions: Request[] = [];
    await socket.dump({ type: IPCTNL_MSG_CT.GET, body: ANY_FAMILY }, ({ body }) => {
      const flow = readFlow(body);
      const tuple = matches(flow) && attributesIn(body, 4)[CTA.TUPLE_ORIG];
      if (!tuple) return;
      deletions.push({
        type: IPCTNL_MSG_CT.DELETE,
        body: join(body.subarray(0, 4), nested(CTA.TUPLE_ORIG, tuple)),
        describe: () => `delete the flow from ${flow.source} to ${flow.destination}`,
        harmless: [ERRNO.ENOENT],
      });
    });
    await socket.change(deletions);
  });
}

/** How many packets of new flows could not be tracked, because another flow has their addresses and ports. */
export function failedInserts(netns: Netns): number {
  return netns
    .ask(NETLINK.NETFILTER, { type: IPCTNL_MSG_CT.GET_STATS_CPU, flags: NLM_F.DUMP, body: ANY_FAMILY })
    .reduce(
      (sum, { body }) => sum + (attributesIn(body, 4)[CTA_STATS_INSERT_FAILED]?.readUInt32BE() ?? 0),
      0,
    );
}
