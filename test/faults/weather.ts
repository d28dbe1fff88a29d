import { failure } from "../support/proxy.ts";
import { isWrite } from "./crew.ts";

/** What may befall one request, in the terms of `FaultProxy`. */
const FAULTS = {
  "expired watches": (dice, { verb }) => verb === "watch" && dice.percent(20) && failure(410, "Expired"),
  delays: (dice) => dice.percent(10) && { delayMs: dice.below(200) },
  throttling: (dice) =>
    dice.percent(3) && { ...failure(429, "TooManyRequests"), headers: { "retry-after": "0" } },
  "server errors": (dice) => dice.percent(3) && failure(500, "InternalError"),
  "lost replies": (dice, request) => isWrite(request) && dice.percent(4) && { dropReply: true },
  "late writes": (dice, request) => isWrite(request) && dice.percent(2) && { lateMs: 1 + dice.below(400) },
};

export const WEATHER = Object.keys(FAULTS);

export const forecast = (dice, request, weather = WEATHER) => drawFaults(FAULTS, dice, weather, request);

/** It draws for every fault, so that leaving one out of the weather does not shift the others. */
export function drawFaults(faults, dice, weather, request) {
  const verdict = {};
  for (const name in faults) {
    const fault = faults[name](dice, request);
    if (fault && weather.includes(name)) Object.assign(verdict, fault);
  }
  return verdict;
}
