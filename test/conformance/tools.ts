// Outside suites and their test programs, built unchanged at the versions in their Go modules.

import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { GO_TOOLS } from "../../src/agent/cni/executable.ts";
import { cacheFolder, ensurePrograms } from "../../src/lab/programs.ts";
import { shortHash } from "../../src/util/hash.ts";
import { packagePath } from "../../src/util/package.ts";
import { run } from "../../src/util/programs.ts";

const MODULE = packagePath("test/conformance");
/** The suites mostly wait, so a quick build matters more than inlining. */
const FLAGS = ["-trimpath", "-buildvcs=false", "-gcflags=all=-l -dwarf=false", "-ldflags=-s -w"];
/** One suite needs a newer Go than conda-forge has. Go fetches it as it does a module. */
const NEWER_GO = "go1.27.3";
const read = (module, name) => readFileSync(join(module, name), "utf8");

export const versionOf = (dependency) =>
  read(MODULE, "go.mod")
    .split("\n")
    .map((line) => line.trim().split(" "))
    .find(([name]) => name === dependency)[1];

/** Both resolve with a function that gives each tool's path. */
export const ensureSuiteTools = (env) => ensureBuilt(MODULE, env);

/** It has `suite`, `echo-basic`, and in `crds` the standard channel of the same release. */
export const ensureGatewayTools = (env) => ensureSuite("gateway", "sigs.k8s.io/gateway-api", "standard", env);

/** It has `suite`, and in `crds` the experimental channel, which has named ports. */
export const ensureGuardrailTools = (env) =>
  ensureSuite("guardrails", "sigs.k8s.io/network-policy-api", "experimental", env, NEWER_GO);

function ensureSuite(name, api, channel, env, toolchain) {
  return ensureBuilt(join(MODULE, name), env, toolchain, async (go, folder) => {
    await go("test", "-c", ...FLAGS, "-o", join(folder, "suite"), ".");
    const source = (await go("list", "-m", "-f", "{{.Dir}}", api)).trim();
    const filter = (path) => !path.includes("kustomiz");
    mkdirSync(join(folder, "crds"));
    cpSync(join(source, "config/crd", channel), join(folder, "crds"), { recursive: true, filter });
  });
}

async function ensureBuilt(module, env, toolchain, buildMore) {
  const folder = join(
    cacheFolder(env),
    "conformance",
    shortHash(read(module, "go.mod"), read(module, "go.sum")),
  );
  if (!existsSync(folder))
    await build(module, folder, { ...env, GOTOOLCHAIN: toolchain ?? "local" }, buildMore);
  return (name) => join(folder, name);
}

async function build(module, folder, env, buildMore) {
  const program = (await ensurePrograms(GO_TOOLS, env))("go");
  const go = (...args) =>
    run(program, args, {
      cwd: module,
      env: { ...env, CGO_ENABLED: "0", GOGC: "400", GOWORK: "off" },
    });
  console.error(`Building the suites in ${folder}. This takes minutes, and happens once.`);
  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}.partial-`);
  try {
    if (/^tool /m.test(read(module, "go.mod"))) await go("build", ...FLAGS, "-o", `${scratch}/`, "tool");
    await buildMore?.(go, scratch);
    if (!existsSync(folder)) renameSync(scratch, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
