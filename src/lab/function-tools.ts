import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { shortHash } from "../util/hash.ts";
import { packagePath } from "../util/package.ts";
import { type Environment, run } from "../util/programs.ts";
import { cacheFolder } from "./programs.ts";

const SOURCE = packagePath("deploy/functions");

/** The environment with workerd, esbuild and npm on its PATH, as in the image of Runtimes. They are fetched once. */
export async function withFunctionTools(env: Environment): Promise<Environment> {
  const folder = join(
    cacheFolder(env),
    `functions-${shortHash(readFileSync(join(SOURCE, "package.json"), "utf8"))}`,
  );
  if (!existsSync(folder)) await install(folder, env);
  // Each makers' package has the real program in one that is for this platform.
  const bins = ["@cloudflare", "@esbuild"]
    .map((scope) => join(folder, "node_modules", scope))
    .flatMap((scope) => readdirSync(scope).map((name) => join(scope, name, "bin")));
  return { ...env, PATH: [...bins, join(folder, "node_modules/.bin"), env.PATH].join(delimiter) };
}

async function install(folder: string, env: Environment): Promise<void> {
  console.error(`Fetching workerd, esbuild and npm into ${folder}. This happens once.`);
  mkdirSync(cacheFolder(env), { recursive: true });
  const scratch = mkdtempSync(`${folder}.partial-`);
  try {
    cpSync(SOURCE, scratch, { recursive: true });
    await run("npm", ["install", `--prefix=${scratch}`, "--ignore-scripts", "--no-audit", "--no-fund"], {
      env,
    });
    if (!existsSync(folder)) renameSync(scratch, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
