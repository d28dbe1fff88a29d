import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { packagePath } from "../util/package.ts";
import { run } from "../util/programs.ts";

export const PLUGIN_SCRIPT = packagePath("dist/cni/plugin.cjs");

/** Node looks for this text in itself to learn that it holds a script. */
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** Joins the plugin's script and this Node.js into one executable. It takes some seconds and a gigabyte of memory. */
export async function buildPlugin(path: string): Promise<void> {
  mkdirSync(dirname(path), { recursive: true });
  const scratch = mkdtempSync(`${path}.partial-`);
  const inScratch = (name: string): string => join(scratch, name);
  const [settings, blob, program] = [inScratch("sea.json"), inScratch("sea.blob"), inScratch("netloom")];
  try {
    writeFileSync(
      settings,
      JSON.stringify({ main: PLUGIN_SCRIPT, output: blob, disableExperimentalSEAWarning: true }),
    );
    await run(process.execPath, ["--experimental-sea-config", settings]);
    copyFileSync(process.execPath, program);
    chmodSync(program, 0o755);
    const postject = createRequire(import.meta.url).resolve("postject/dist/cli.js");
    await run(process.execPath, [postject, program, "NODE_SEA_BLOB", blob, "--sentinel-fuse", FUSE]);
    renameSync(program, path);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
