import { setMaxListeners } from "node:events";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { listPath } from "../../src/kube/client.ts";
import { pause, pollUntil } from "../../src/util/async.ts";
import { networkRef, type PacketRig } from "../packet-rig.ts";
import { type Result, single } from "../results.ts";
import { sumOf } from "../rig.ts";
import { cpuMs } from "../usage.ts";
import { Tenants } from "./estate.ts";

const WATCHERS = 250;
const CHANGES = 300;
/** So that no two share a read or a packet. */
const PAUSE_MS = 50;

/** What a change costs because every agent hears of it, though it is in a Network that none of them has. */
export async function benchFanOut(rig: PacketRig): Promise<Result[]> {
  const { client } = rig;
  const tenants = await Tenants.open(rig);
  await tenants.firstPacketAt(await tenants.add("first", { hasBalancer: false }));
  const metadata = { namespace: await rig.newNamespace(), ...networkRef };
  await client.create(Network, { metadata, spec: { prefixes: ["10.0.0.0/16"] } });
  await client.create(NetworkInterface, { metadata, spec: { networkRef } });
  await rig.quiet();

  const pids = rig.agentProcesses();
  const serverMs = async (): Promise<number> =>
    1000 *
    sumOf(String(await client.transport.request({ method: "GET", path: "/metrics" })), (line) =>
      line.startsWith("process_cpu_seconds_total"),
    );
  let serial = 0;
  const costOfEach = async (step: () => Promise<unknown>): Promise<{ agent: number; server: number }> => {
    const before = { server: await serverMs(), agent: cpuMs(pids) };
    for (let at = 0; at < CHANGES; at++) await Promise.all([step(), pause(PAUSE_MS)]);
    return {
      agent: (cpuMs(pids) - before.agent) / CHANGES,
      server: ((await serverMs()) - before.server) / CHANGES,
    };
  };
  const change = (): Promise<unknown> =>
    client.patch(NetworkInterface, metadata, { metadata: { labels: { serial: String(serial++) } } });
  const [idle, alone] = [await costOfEach(async () => undefined), await costOfEach(change)];

  const stop = new AbortController();
  setMaxListeners(WATCHERS, stop.signal);
  const heard = { events: 0, bytes: 0 };
  const query = { watch: "true", resourceVersion: (await client.list(NetworkInterface)).resourceVersion };
  const watch = async (): Promise<void> => {
    const request = { path: listPath(NetworkInterface), query, signal: stop.signal, timeoutMs: 0 };
    for await (const lines of client.transport.lines({ method: "GET", ...request })) {
      heard.events += lines.length;
      heard.bytes += lines.join("").length;
    }
  };
  for (let at = 0; at < WATCHERS; at++) watch().catch(() => undefined);
  await change();
  await pollUntil("every watcher to hear", async () => heard.events >= WATCHERS);
  const watched = await costOfEach(change).finally(() => stop.abort());
  return [
    single("Agent CPU for an event that it drops, ms", alone.agent - idle.agent),
    single("API server CPU for the change, ms", alone.server - idle.server),
    single(
      "API server CPU for each further agent that hears of it, µs",
      (1000 * (watched.server - alone.server)) / WATCHERS,
    ),
    single("Size of the event, bytes", Math.round(heard.bytes / heard.events)),
  ];
}
