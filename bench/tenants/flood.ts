import { NetworkInterface } from "../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../src/api/network-policy.ts";
import { objectPath } from "../../src/kube/client.ts";
import { OUTSIDE_HOST } from "../../src/lab/fabric.ts";
import { inParallel, pause, pollUntil } from "../../src/util/async.ts";
import { arrivalAfter, networkRef, type PacketRig } from "../packet-rig.ts";
import { latencies, PORTS } from "../reaction.ts";
import { percentile, type Result, single } from "../results.ts";
import { CONCURRENCY, names } from "../rig.ts";
import { Tenants } from "./estate.ts";

const CHANGES = 60;
const MAX_FLOODED_INTERFACES = 1000;

/** Runs until the signal aborts, and says how much it has done. */
type Flood = (signal: AbortSignal) => Promise<string>;

/** One tenant's policy edits and its TCP connection through NAT, while another tenant of the node floods. */
export async function benchFlood(rig: PacketRig): Promise<Result[]> {
  const tenants = await Tenants.open(rig);
  const [calm, loud] = [await tenants.add("steady"), await tenants.add()];
  await tenants.whenServed();
  const placeOf = (namespace: string, name: string) =>
    pollUntil(name, async () => {
      const { attachment, ips = [] } =
        (await rig.client.get(NetworkInterface, { namespace, name }))?.status ?? {};
      return attachment && { netns: attachment.netns, ip: ips[0] ?? "" };
    });
  const allow = (namespace: string, ports: object[]): Promise<unknown> =>
    rig.client.patch(NetworkPolicy, { namespace, ...networkRef }, { spec: { ingress: [{ ports }] } });
  const open = (shift: number): Promise<unknown> =>
    allow(calm, [{ protocol: "UDP", port: Number(PORTS[shift]) }]);

  const [client, server] = [await placeOf(calm, "steady"), await placeOf(calm, "other")];
  await Promise.all([open(0), allow(loud, [])]);
  const listener = rig.probe(server.netns, "listen", ...PORTS);
  rig.probe(client.netns, "send", server.ip, ...PORTS);
  const outside = rig.launch(OUTSIDE_HOST.netns, ["iperf3", "--server", "--forceflush"]);
  await outside.until(() => outside.log.includes("listening"));
  const connection = rig.launch(client.netns, [
    "iperf3",
    "--client",
    OUTSIDE_HOST.IPv4,
    "--bitrate=1M",
    "--time=900",
  ]);
  await arrivalAfter(listener, "7000", 0);

  const [sender, receiver] = [await placeOf(loud, "idle"), await placeOf(loud, "other")];
  const remove = (name: string): Promise<unknown> =>
    rig.client.transport.request({
      method: "DELETE",
      path: objectPath(NetworkInterface, { namespace: loud, name }),
    });
  const floodRouter: Flood = async (signal) => {
    const flooder = rig.probe(sender.netns, "flood", receiver.ip);
    // Each workload that leaves makes the agent go through the router's connections.
    for (let at = 0; !signal.aborted; at++) {
      await tenants.addWorkload(loud, `passing-${at}`);
      await pause(2000, signal).then(() => remove(`passing-${at}`));
    }
    const tracked = await rig.lab.sandbox.run(sender.netns.replace(/\..*/, ""), ["conntrack", "--count"]);
    await flooder.stop();
    return `${tracked.trim()} tracked connections`;
  };
  const floodApi: Flood = async (signal) => {
    let writes = 0;
    const write = async (): Promise<void> => {
      while (!signal.aborted) {
        const at = writes++;
        await (at < MAX_FLOODED_INTERFACES
          ? tenants.addWorkload(loud, `flood-${at}`)
          : allow(loud, [{ port: 1 + (at % 60_000) }]));
      }
    };
    await inParallel(names(CONCURRENCY), write, CONCURRENCY);
    return `${writes} writes`;
  };

  const results: Result[] = [];
  for (const [what, flood] of [
    ["its router and connection tracking", floodRouter],
    ["the API", floodApi],
  ] as const) {
    const stop = new AbortController();
    const [times, extent] = await Promise.all([
      latencies(listener, open, CHANGES).finally(() => stop.abort()),
      flood(stop.signal),
    ]);
    results.push(
      single(
        `A policy edit while another tenant floods ${what} (${extent}), p99, ms`,
        percentile(times, 0.99),
        1000,
      ),
    );
  }
  const { sent, lost } = await tenants.datagrams();
  return [
    ...results,
    single(`Of ${sent} datagrams through NAT, lost`, lost, 0),
    single("TCP connections dropped", Number(!connection.isRunning), 0),
  ];
}
