// Each misbehaves for one input, among others that are fine.

import * as fc from "fast-check";
import { fuzz } from "../support.ts";

const offender = (offend) =>
  fuzz(3, fc.constant("fine"), (input) => input === "planted" && offend(), ["fine", "planted", "fine"]);

function hoard(make) {
  for (const kept = []; ; ) kept.push(make());
}

export const properties = {
  loop: offender(() => {
    for (;;);
  }),
  "loop of promises": offender(async () => {
    for (;;) await Promise.resolve();
  }),
  heap: offender(() => hoard(() => Array(100_000).fill(0.5))),
  buffers: offender(() => hoard(() => Buffer.alloc(2 ** 20, 1))),
  error: offender(() => JSON.parse("")),
};
