// Runs every property in targets/, under caps on time and memory. They run outside vitest, so they use node:assert.

import { readdirSync } from "node:fs";
import { afterAll, describe, test } from "vitest";
import { Capped } from "./caps/capped.ts";
import { PATIENCE } from "./support.ts";

const TARGETS = new URL("targets/", import.meta.url);
const capped = new Capped();
afterAll(() => capped.close());

for (const target of readdirSync(TARGETS)) {
  const file = new URL(target, TARGETS).href;
  const names = await capped.namesIn(file);
  describe(target, () => {
    test.for(names)("%s", PATIENCE, (name, { onTestFailed }) => {
      // A thread that is stuck outside a case must not fail the later tests too.
      onTestFailed(() => capped.close());
      return capped.run(file, name);
    });
  });
}
