// From the edit of a Function to its new answer, at the outside host, through a Gateway.

import { ServedFunction } from "../src/api/function.ts";
import { HTTPRoute } from "../src/api/gateway-api.ts";
import { Runtime } from "../src/api/runtime.ts";
import { OUTSIDE_HOST } from "../src/lab/fabric.ts";
import { holds } from "../src/lab/tour/guide.ts";
import { inParallel, pause, pollUntil } from "../src/util/async.ts";
import { type Summary, startLoad } from "./gateway/load.ts";
import { startGateway } from "./gateway/site.ts";
import { networkRef, type PacketRig } from "./packet-rig.ts";
import { percentile, type Result, ROUNDS } from "./results.ts";
import { names } from "./rig.ts";

const FUNCTIONS = 10;
const REPLICAS = 2;
const EDITS = 30;
const PAUSE_MS = 200;
/** So many answers in a row have come from every replica, but for a chance in a million. */
const IN_A_ROW = 20;

const sourceOf = (answer: string): string => `export default (): string => "${answer}";`;

export async function benchFunctions(rig: PacketRig): Promise<Result[]> {
  const address = await build(rig);
  const rounds: { served: number[]; ready: number[]; load: Summary }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const load = startLoad(rig, {
      from: OUTSIDE_HOST.netns,
      url: `http://${address}`,
      seconds: 600,
      delayMs: 50,
      connections: 4,
      path: "/object-0",
    });
    const [served, ready]: [number[], number[]] = [[], []];
    for (let edit = 0; edit < EDITS; edit++) {
      const answer = `answer-${round}-${edit}`;
      const start = performance.now();
      await rig.client.patch(ServedFunction, rig.ref("object-0"), { spec: { source: sourceOf(answer) } });
      await whenReady(rig);
      ready.push(performance.now() - start);
      while (!(await isServed(rig, address, answer)));
      served.push(performance.now() - start);
      await pause(PAUSE_MS);
    }
    load.stop();
    rounds.push({ served, ready, load: await load.done });
  }
  return [
    { measure: "From an edit to Ready, p50, ms", rounds: rounds.map(({ ready }) => percentile(ready, 0.5)) },
    {
      measure: `To ${IN_A_ROW} new answers in a row, p50, ms`,
      rounds: rounds.map(({ served }) => percentile(served, 0.5)),
    },
    {
      measure: "The same, slowest, ms",
      rounds: rounds.map(({ served }) => Math.max(...served)),
      target: { atMost: 2000 },
    },
    { measure: "Requests sent meanwhile", rounds: rounds.map(({ load }) => load.requests) },
    {
      measure: "Of those in all rounds, failed",
      rounds: [rounds.reduce((sum, { load }) => sum + load.failed, 0)],
      target: { atMost: 0 },
    },
  ];
}

function whenReady(rig: PacketRig): Promise<unknown> {
  const isReady = async (): Promise<boolean> => {
    const found = await rig.client.get(ServedFunction, rig.ref("object-0"));
    return (
      found !== undefined &&
      found.status.observedGeneration === found.metadata.generation &&
      holds(found, "Ready")
    );
  };
  return pollUntil("the Function", isReady, { intervalMs: 20 });
}

async function isServed({ lab }: PacketRig, address: string, answer: string): Promise<boolean> {
  const answers = await lab.sandbox.run(OUTSIDE_HOST.netns, [
    "curl",
    "--silent",
    "--noproxy",
    "*",
    `http://${address}/object-0?[1-${IN_A_ROW}]`,
  ]);
  return answers === answer.repeat(IN_A_ROW);
}

async function build(rig: PacketRig): Promise<string> {
  const { client } = rig;
  await rig.addPool();
  await rig.newNetwork();
  const runtimeRef = { name: "functions" };
  await client.create(Runtime, {
    metadata: rig.ref("functions"),
    spec: { networkRef, replicas: REPLICAS, timeoutSeconds: 10 },
  });
  await inParallel(names(FUNCTIONS), (name) =>
    client.create(ServedFunction, {
      metadata: rig.ref(name),
      spec: {
        runtimeRef,
        source: sourceOf(name),
        language: "TypeScript",
        methods: ["GET", "POST"],
        websocket: false,
      },
    }),
  );
  const rules = [{ backendRefs: [{ ...runtimeRef, port: 80 }] }];
  await client.create(HTTPRoute, {
    metadata: rig.ref("functions"),
    spec: { parentRefs: [{ name: "main" }], rules },
  });
  await rig.allReady(Runtime);
  await rig.allReady(ServedFunction);
  return (await startGateway(rig)).address;
}
