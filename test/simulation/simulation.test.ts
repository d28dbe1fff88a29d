import { expect, test } from "vitest";
import { IP } from "../../src/api/ip.ts";
import { Network } from "../../src/api/network.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { packagePath } from "../../src/util/package.ts";
import { run } from "../../src/util/programs.ts";
import { countingAllocator, swapping, trustingCollector } from "../faults/broken.ts";
import { inProd, make, unmake } from "../faults/story.ts";
import { ZONES } from "../support/aws/cloud.ts";
import { awsOpening } from "./aws/workload.ts";
import { shrink, symptomOf } from "./shrink.ts";
import { isOnAws, linesOf, storyOf, storyWith } from "./story.ts";
import { digestOf } from "./transcript.ts";
import { simulate } from "./trial.ts";

const [ON_LINUX, ON_AWS] = [9, 10];

test("a seed gives the same transcript every time, in any process, and another seed gives another", async () => {
  expect([ON_LINUX, ON_AWS].map(isOnAws)).toEqual([false, true]);
  const play = async (story) => {
    const { problems, transcript } = await simulate(story);
    expect(problems).toEqual([]);
    return digestOf(transcript);
  };
  const flags = [`--from=${ON_LINUX}`, "--seeds=2", "--digest"];
  const elsewhere = run(process.execPath, ["--import=tsx", packagePath("test/simulation/main.ts"), ...flags]);
  // The other process plays them in the other order.
  const [onAws, onLinux] = [await play(storyOf(ON_AWS)), await play(storyOf(ON_LINUX))];

  expect(await play(storyOf(ON_LINUX))).toBe(onLinux);
  expect(await play({ ...storyOf(ON_LINUX), seed: 1 })).not.toBe(onLinux);
  expect(await elsewhere).toContain(`seed ${ON_LINUX}: ${onLinux}\nseed ${ON_AWS}: ${onAws}\n`);
});

const prod = make(Network, "prod", { prefixes: ["10.0.0.0/24"] });
const nic = (name) => make(NetworkInterface, name, inProd);

test("a failure shrinks to the steps that cause it, and that story fails again when it is read back", async () => {
  const controllers = swapping(countingAllocator.name, countingAllocator);
  const problemsOf = async (story) => (await simulate(story, { controllers, patienceMs: 0 })).problems;
  const noise = [{ action: "cut", operator: 0 }, make(Network, "other", {}), nic("d")];
  const steps = [
    prod,
    nic("a"),
    noise[0],
    nic("b"),
    noise[1],
    unmake(NetworkInterface, "a"),
    nic("c"),
    noise[2],
  ];
  const story = storyWith(steps, { weather: ["delays"] });
  const problem = (await problemsOf(story)).find((one) => /in the ledger, .* share/.test(one));

  const short = await shrink(story, problem, problemsOf, { retimings: 0 });
  const [cast, ...lines] = linesOf(short);
  expect(cast).toBe("Seed 1: 1 operator; no faults in requests");
  expect(lines.map((line) => line.replace(/ \{.*|,.*/, ""))).toEqual([
    "1. apply Network red/prod",
    "2. apply NetworkInterface red/a",
    "3. apply NetworkInterface red/b",
    "4. delete NetworkInterface red/a",
    "5. apply NetworkInterface red/c",
  ]);
  expect((await problemsOf(JSON.parse(JSON.stringify(short)))).map(symptomOf)).toContain(symptomOf(problem));
});

test("a lagging watch exposes a collector that trusts its cache", async () => {
  const lag = { action: "lag", operator: 1, resources: [NetworkInterface.plural], ms: 300 };
  const story = storyWith([prod, lag, nic("a")], { operators: 2 });
  const controllers = swapping(trustingCollector.name, trustingCollector);
  const { problems } = await simulate(story, { controllers });
  expect(problems).toContainEqual(expect.stringMatching(/the ledger does not back .*\/a$/));
  expect((await simulate(story)).problems).toEqual([]);
});

test("shrinking keeps the operators, faults and lagging kinds that the same symptom needs, and no others", async () => {
  const lag = { action: "lag", operator: 1, resources: ["ips", "networks", "nodes"], ms: 300 };
  const story = storyWith([prod, lag, nic("a")], {
    operators: 3,
    isElected: true,
    weather: ["delays", "late writes"],
  });
  const problemsOf = async ({ operators, weather, steps }) =>
    operators > 1 &&
    weather.includes("late writes") &&
    steps.some(({ resources }) => resources?.includes("networks"))
      ? [`at revision ${steps.length}, red/a lost 10.0.0.${operators}`]
      : ["writes do not cease"];
  expect(linesOf(await shrink(story, (await problemsOf(story))[0], problemsOf))).toEqual([
    "Seed 1: 2 operators; late writes",
    "1. operator 2 sees no changes of networks for 300 ms",
  ]);
});

test("an Elastic IP that nothing collects is found", async () => {
  const story = storyWith([
    ...awsOpening(ZONES),
    make(IP, "kept", { className: "aws", reclaimPolicy: "Retain" }),
    unmake(IP, "kept"),
  ]);
  const { problems } = await simulate(story, { controllers: swapping("aws-gc"), patienceMs: 1000 });
  expect(problems).toContainEqual(expect.stringMatching(/^leak: the eipalloc \S+ of IP\/red\/kept is left$/));
});
