// A story is plain data: who runs, which faults requests meet, and a list of steps. Its seed decides all the rest.

import { Namespace } from "../../src/api/builtin.ts";
import { SHARD_ENTRIES } from "../../src/api/compiled.ts";
import { KINDS } from "../../src/api/kinds.ts";
import { refKey } from "../../src/api/object.ts";
import { Dice } from "../faults/dice.ts";
import { WEATHER } from "../faults/weather.ts";
import { randomStep, workload } from "../faults/workload.ts";
import { AWS_WEATHER } from "./aws/weather.ts";
import { awsWorkload } from "./aws/workload.ts";
import { THEMES } from "./themes.ts";

const MOVES = 50;

export const KIND_BY_NAME = new Map([...KINDS, Namespace].map((kind) => [kind.name, kind]));

export const isOnAws = (seed) => seed % 10 === 0;

export function storyOf(seed) {
  const [plot, dice] = [new Dice(seed, "plot"), new Dice(seed, "workload")];
  const operators = plot.pick(1, 1, 2, 2, 2, 3);
  // EC2 has no preconditions, so there the provider does rely on the Lease.
  const isElected = operators > 1 && (isOnAws(seed) || plot.percent(25));
  // A fault that is always there hides what only happens without it.
  const weather = [...WEATHER, ...(isOnAws(seed) ? AWS_WEATHER : [])].filter(() => plot.percent(75));
  const pauses = isOnAws(seed) ? [0, 10, 150, 500, 1500] : [0, 0, 10, 30, 150];
  const steps = (isOnAws(seed) ? awsWorkload(dice) : linuxWorkload(dice, seed)).flatMap((step) => [
    ...(plot.percent(20) ? [mishap(plot)] : []),
    { thenMs: plot.pick(...pauses), ...step, kind: step.kind?.name },
  ]);
  return JSON.parse(JSON.stringify({ seed, operators, isElected, weather, steps }));
}

/** A story by hand, with time for each step to take effect. */
export function storyWith(steps, { operators = 1, isElected = false, weather = [] } = {}) {
  const plain = steps.map((step) => ({ thenMs: 200, ...step, kind: step.kind?.name }));
  return { seed: 1, operators, isElected, weather, steps: plain };
}

function linuxWorkload(dice, seed) {
  const themes = THEMES.filter(() => dice.percent(35));
  const move = () =>
    themes.length > 0 && dice.percent(35) ? dice.pick(...themes).move(dice) : randomStep(dice);
  return [
    ...workload(dice, 0, seed % 250 === 249 ? SHARD_ENTRIES + 10 : 0),
    ...themes.flatMap(({ opening }) => opening?.(dice) ?? []),
    // Otherwise many stories would be half over before an operator has started.
    { action: "wait", thenMs: dice.pick(0, 1000, 1000, 1000) },
    ...Array.from({ length: MOVES }, move).flat(),
  ];
}

function mishap(dice) {
  const [operator, what] = [dice.below(6), dice.below(20)];
  if (what === 0) return { action: "outage", ms: dice.below(1500) };
  if (what <= 2) return { action: "cut", operator };
  if (what <= 4) return { action: "freeze", operator, ms: dice.below(4000) };
  if (what <= 7) return { action: "kill", operator, writes: 1 + dice.below(10) };
  const resources = [...KIND_BY_NAME.values()].filter(() => dice.percent(25)).map(({ plural }) => plural);
  return { action: "lag", operator, resources, ms: dice.below(1500) };
}

/** The story in words, a line for each step. */
export function linesOf({ seed, operators, isElected, weather, steps }) {
  const crew = `${operators} operator${operators > 1 ? "s" : ""}${isElected ? " with leader election" : ""}`;
  const lineOf = (step, at) =>
    `${at + 1}. ${wordsFor(step, `operator ${(step.operator % operators) + 1}`)}${step.thenMs ? `, then wait ${step.thenMs} ms` : ""}`;
  return [`Seed ${seed}: ${crew}; ${weather.join(", ") || "no faults in requests"}`, ...steps.map(lineOf)];
}

function wordsFor(step, operator) {
  const { action, kind, metadata, ms, position } = step;
  switch (action) {
    case "wait":
      return "do nothing";
    case "outage":
      return `the API server is down for ${ms} ms`;
    case "cut":
      return `the watches of ${operator} are cut`;
    case "freeze":
      return `the leader, or else ${operator}, is frozen for ${ms} ms`;
    case "kill":
      return `${operator} will be killed after ${step.writes} more writes`;
    case "lag":
      return `${operator} sees no changes of ${step.resources.join(", ")} for ${ms} ms`;
    case "transfer":
      return `transfer IPAddress #${position} to ${refKey(step.to)}${step.deletesHolder ? " and delete its IP" : ""}`;
    case "demand":
      return `the agent of NetworkInterface #${position} wants ${step.wanted} port blocks`;
    case "deleteAny":
      return `delete ${kind} #${position}`;
    case "delete":
      return `delete ${kind} ${refKey(metadata)}`;
    default: {
      const fields = { labels: metadata.labels, ...step.fixed, ...step.editable };
      return `${action} ${kind} ${refKey(metadata)} ${JSON.stringify(fields, (_, value) => value ?? undefined).replaceAll('"', "")}`;
    }
  }
}
