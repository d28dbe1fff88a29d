// Runs properties for capped.ts. Each case goes into shared memory first, where it can be read while this thread is stuck.

import { on } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import * as fc from "fast-check";
import { register } from "tsx/esm/api";

register();
const { counters, text } = workerData;

function announce(input) {
  const { written } = new TextEncoder().encodeInto(fc.stringify(input), text);
  Atomics.store(counters, 1, written);
  Atomics.add(counters, 0, 1);
}

async function perform({ file, name }) {
  const { properties } = await import(file);
  if (name === undefined) return Object.keys(properties);
  const { input, holds, parameters } = properties[name];
  const property = fc.asyncProperty(input, async (value) => {
    announce(value);
    await holds(value);
  });
  // Shrinking mutated text can take minutes, and the inputs are short.
  await fc.assert(property, { ...parameters, endOnFailure: true, includeErrorInReport: true });
}

for await (const [request] of on(parentPort, "message")) {
  const reply = await perform(request).then(
    (value) => ({ value }),
    (error) => ({ failure: error.stack }),
  );
  parentPort.postMessage(reply, []);
}
