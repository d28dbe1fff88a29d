// Every way in which Node.js lets time, chance or the machine into the operator.

import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import timers from "node:timers/promises";
import { sleep } from "../support/memory/clock.ts";

const START = Date.parse("2030-01-01T00:00:00Z");
/** A turn of the event loop takes time, or a busy loop would stop the clock. */
const TURN_MS = 0.02;

class Timer {
  constructor(task) {
    this.task = task;
  }

  unref() {
    return this;
  }
}

/** Hands them all to the scheduler. Returns the function that gives them back. */
export function takeOverGlobals(scheduler) {
  const start = (ms, run, args) => new Timer(scheduler.after(ms, scheduler.current, () => run(...args)));
  const cancel = (timer) => {
    if (timer) timer.task.run = undefined;
  };
  const draw = (bound) => scheduler.current.dice.below(bound);
  const randomBytes = (size) => Buffer.from(Array.from({ length: size }, () => draw(256)));
  const now = () => START + Math.floor(scheduler.now);

  const undo = [
    replace(globalThis, {
      setTimeout: (run, ms, ...args) => start(ms >= 1 ? ms : 1, run, args),
      setImmediate: (run, ...args) => start(TURN_MS, run, args),
      clearTimeout: cancel,
      clearImmediate: cancel,
      Date: class extends Date {
        static now = now;

        constructor(...args) {
          super(...(args.length > 0 ? args : [now()]));
        }
      },
    }),
    replace(timers, {
      setTimeout: sleep,
      setImmediate: () => new Promise((resolve) => setImmediate(resolve)),
    }),
    // lru-cache takes 0 for no time at all.
    replace(performance, { now: () => 1 + scheduler.now }),
    replace(Math, { random: () => draw(2 ** 32) / 2 ** 32 }),
    replace(crypto, {
      randomBytes,
      randomUUID: () =>
        randomBytes(16)
          .toString("hex")
          .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    }),
    replace(os, { hostname: () => scheduler.current.name }),
  ];
  syncBuiltinESMExports();
  return () => {
    for (const restore of undo) restore();
    syncBuiltinESMExports();
  };
}

/** Returns the function that undoes it. */
export function replace(target, standIns) {
  const originals = Object.keys(standIns).map((name) => [
    name,
    Object.getOwnPropertyDescriptor(target, name),
  ]);
  for (const [name, value] of Object.entries(standIns))
    Object.defineProperty(target, name, { value, configurable: true, writable: true });
  return () => {
    for (const [name, original] of originals)
      if (original) Object.defineProperty(target, name, original);
      else delete target[name];
  };
}
