import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { HTTPRoute } from "../../src/api/gateway-api.ts";
import { OUTSIDE_HOST } from "../../src/lab/fabric.ts";
import { enter } from "../../src/lab/sandbox.ts";
import { pause } from "../../src/util/async.ts";
import { packagePath } from "../../src/util/package.ts";
import type { PacketRig } from "../packet-rig.ts";
import { percentile, type Result, ROUNDS } from "../results.ts";
import { type Summary, startLoad } from "./load.ts";
import { BACKEND_PORT, buildSite, hostOf, pathOf, ROUTES, ruleFor, type Site, startHAProxy } from "./site.ts";

const CHANGES = 100;
const PAUSE_MS = 200;
const MINIMAL_PORT = 8000;
const LOGGING_PORT = 8001;
const SECONDS = 5;

export async function benchGateway(rig: PacketRig): Promise<Result[]> {
  const site = await buildSite(rig);
  const { sandbox } = rig.lab;
  const script = [process.execPath, "--import=tsx", packagePath("bench/gateway/probe.ts")];
  const command = [...script, ...site.proxies.map(({ ip }) => ip)];
  const probe = spawn(...enter(sandbox.handle, site.client.netns, command), {
    env: sandbox.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const answers = createInterface(probe.stdout)[Symbol.asyncIterator]();
  const whenServed = async (route: number, path: string): Promise<number> => {
    probe.stdin.write(`${hostOf(route)} ${path}\n`);
    const time = Number((await answers.next()).value);
    if (Number.isNaN(time)) throw new Error(`${path} was never served`);
    return time;
  };
  try {
    await whenServed(0, pathOf(0));
    return [...(await measureThroughput(rig, site)), ...(await measureChanges(rig, site, whenServed))];
  } finally {
    probe.stdin.end();
  }
}

/** One proxy, against a HAProxy beside it in its Pod's network that sends everything to the same server. */
async function measureThroughput(rig: PacketRig, { client, backend, proxies }: Site): Promise<Result[]> {
  const proxy = proxies[0];
  if (!proxy) throw new Error("the Gateway has no proxy");
  const server = `server only ${backend.ip}:${BACKEND_PORT}`;
  await startHAProxy(rig, proxy, MINIMAL_PORT, [server]);
  await startHAProxy(rig, proxy, LOGGING_PORT, [server, "log stdout format raw daemon", "option httplog"]);
  const rate = async (port: number): Promise<number> => {
    const load = { from: client.netns, url: `http://${proxy.ip}:${port}`, connections: 64, seconds: SECONDS };
    const { requests, failed, microseconds } = await startLoad(rig, load).done;
    if (failed > 0) throw new Error(`${failed} requests to port ${port} failed`);
    return (requests * 1e6) / microseconds;
  };
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({
      minimal: await rate(MINIMAL_PORT),
      ours: await rate(80),
      logging: await rate(LOGGING_PORT),
    });
  return [
    { measure: "Minimal HAProxy, requests a second", rounds: rounds.map(({ minimal }) => minimal) },
    { measure: "A proxy with 1,000 routes", rounds: rounds.map(({ ours }) => ours) },
    {
      measure: "The proxy against minimal",
      rounds: rounds.map(({ minimal, ours }) => ours / minimal),
      target: { atLeast: 0.9 },
    },
    {
      measure: "The proxy against minimal with HAProxy's usual access log",
      rounds: rounds.map(({ logging, ours }) => ours / logging),
    },
  ];
}

async function measureChanges(
  rig: PacketRig,
  { address }: Site,
  whenServed: (route: number, path: string) => Promise<number>,
): Promise<Result[]> {
  const rounds: { times: number[]; summaries: Summary[] }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const load = { from: OUTSIDE_HOST.netns, url: `http://${address}`, seconds: 600, delayMs: 20 };
    const loads = [
      startLoad(rig, { ...load, connections: 16 }),
      startLoad(rig, { ...load, connections: 4, reconnects: true }),
    ];
    const times: number[] = [];
    for (let change = 0; change < CHANGES; change++) {
      const [route, path] = [(change * 7 + round) % ROUTES, `/new-${round}-${change}`];
      const start = Date.now();
      await rig.client.patch(HTTPRoute, rig.ref(`object-${route}`), {
        spec: { rules: [ruleFor(route, path)] },
      });
      times.push((await whenServed(route, path)) - start);
      await pause(PAUSE_MS);
    }
    for (const { stop } of loads) stop();
    rounds.push({ times, summaries: await Promise.all(loads.map(({ done }) => done)) });
  }
  const total = (field: "requests" | "failed"): number[] =>
    rounds.map(({ summaries }) => summaries.reduce((sum, one) => sum + one[field], 0));
  const at = (share: number): number[] => rounds.map(({ times }) => percentile(times, share));
  return [
    { measure: "A route change on both proxies, p50, ms", rounds: at(0.5) },
    { measure: "The same, p99, ms", rounds: at(0.99), target: { atMost: 250 } },
    { measure: "Requests sent meanwhile", rounds: total("requests") },
    {
      measure: "Of those in all rounds, failed",
      rounds: [total("failed").reduce((a, b) => a + b)],
      target: { atMost: 0 },
    },
  ];
}
