import { expect, onTestFinished, test } from "vitest";
import { Capped } from "./capped.ts";

const OFFENDERS = new URL("offenders.ts", import.meta.url).href;

test.for([
  ["loop", { ms: 200 }, 'took more than 200 ms. Its input: "planted"'],
  ["loop of promises", { ms: 200 }, 'took more than 200 ms. Its input: "planted"'],
  ["heap", { mebibytes: 64 }, 'took more than 64 MiB. Its input: "planted"'],
  ["buffers", { mebibytes: 64 }, 'took more than 64 MiB. Its input: "planted"'],
  ["error", {}, 'Counterexample: ["planted"]'],
])("a planted offender (%s) fails with its input", async ([name, caps, message]) => {
  const capped = new Capped(caps);
  onTestFinished(() => capped.close());
  await expect(capped.run(OFFENDERS, name)).rejects.toThrow(message);
});
