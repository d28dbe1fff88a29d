// Outside suites and their test programs, built unchanged at the versions in go.mod.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { GO_TOOLS } from "../../src/agent/cni/executable.ts";
import { cacheFolder, ensurePrograms } from "../../src/lab/programs.ts";
import { shortHash } from "../../src/util/hash.ts";
import { packagePath } from "../../src/util/package.ts";
import { run } from "../../src/util/programs.ts";

const MODULE = packagePath("test/conformance");
const read = (name) => readFileSync(join(MODULE, name), "utf8");

export const versionOf = (module) =>
  read("go.mod")
    .split("\n")
    .map((line) => line.trim().split(" "))
    .find(([name]) => name === module)[1];

/** Resolves with a function that gives each tool's path. */
export async function ensureSuiteTools(env) {
  const folder = join(cacheFolder(env), "conformance", shortHash(read("go.mod"), read("go.sum")));
  if (!existsSync(folder)) await build(folder, env);
  return (name) => join(folder, name);
}

async function build(folder, env) {
  const go = (await ensurePrograms(GO_TOOLS, env))("go");
  console.error(`Building the suites in ${folder}. This takes minutes, and happens once.`);
  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}.partial-`);
  try {
    await run(go, ["build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", `${scratch}/`, "tool"], {
      cwd: MODULE,
      env: { ...env, CGO_ENABLED: "0", GOTOOLCHAIN: "local", GOWORK: "off" },
    });
    if (!existsSync(folder)) renameSync(scratch, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
