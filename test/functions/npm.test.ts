import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { install } from "../../src/functions/replica/npm.ts";
import { scratchDir } from "../support/scratch.ts";

test("an npm that would run scripts is refused, also for a user with no home", async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "npm"), '#!/bin/sh\n[ -d "$HOME" ] && echo 10.9.0\n', { mode: 0o755 });
  const order = { name: "word", version: "1" };
  const installing = install(join(dir, "1"), order, { PATH: dir }, new AbortController().signal);
  await expect(installing).rejects.toThrow(/npm 10\.9\.0, and only 11 or later/);
});
