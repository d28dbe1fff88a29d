import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { by, unique } from "../util/collections.ts";
import { messageOf, UserError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";
import { findProgram, pathFolders, run } from "../util/programs.ts";
import { cacheFolder } from "./programs.ts";

/** The release that the image is made of. */
export const DEBIAN_RELEASE = "trixie";

/**
 * An environment in which these programs can be found. Those that are missing come from Debian's packages,
 * unpacked into the cache: that needs no root, and leaves the machine as it is.
 */
export async function withDebianPrograms(
  programs: Readonly<Record<string, string>>,
  env: Environment,
): Promise<Environment> {
  const root = join(cacheFolder(env), "debian");
  const unpacked = ["usr/sbin", "usr/bin", "sbin", "bin"].map((folder) => join(root, folder));
  // An ordinary user's PATH often lacks the sbin folders.
  const folders = unique([...pathFolders(env), "/usr/sbin", "/sbin", ...unpacked]);
  const missing = Object.entries(programs).filter(([name]) => !findProgram(name, folders));
  if (missing.length > 0) await unpack(missing, root, folders);

  const libraries = ["usr/lib", "lib"]
    .map((folder) => join(root, folder))
    .filter((folder) => existsSync(folder));
  const byArchitecture = libraries.flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => name.includes("-linux-"))
      .map((name) => join(folder, name)),
  );
  const LD_LIBRARY_PATH =
    [env.LD_LIBRARY_PATH, ...byArchitecture].filter(Boolean).join(delimiter) || undefined;
  return { ...env, PATH: folders.join(delimiter), LD_LIBRARY_PATH };
}

async function unpack(
  missing: readonly (readonly [string, string])[],
  root: string,
  folders: readonly string[],
): Promise<void> {
  const packages = unique(missing.map(([, debian]) => debian));
  const lacks = `cannot find ${missing.map(([name]) => name).join(", ")}`;
  const advice = `Install them; on Debian they are in ${packages.join(" ")}`;
  if (!findProgram("apt-get", folders)) throw new UserError(`${lacks}. ${advice}`);

  await unpackPackages(packages, root).catch((error: unknown) => {
    throw new UserError(`${lacks}, nor fetch them (${messageOf(error)}). ${advice}`);
  });
}

/** With `release`, they come from that release of Debian with all that they need, libc included. */
export async function unpackPackages(
  packages: readonly string[],
  root: string,
  release?: string,
): Promise<void> {
  console.error(
    `Fetching Debian's ${packages.join(" ")} into ${root}. Nothing is installed, and this happens once.`,
  );
  mkdirSync(root, { recursive: true });
  const scratch = mkdtempSync(`${root}.partial-`);
  try {
    for (const folder of ["lists/partial", "archives/partial"])
      mkdirSync(join(scratch, folder), { recursive: true });
    const settings = [
      `Dir::State::lists=${scratch}/lists`,
      `Dir::Cache=${scratch}`,
      "Debug::NoLocking=1",
      ...(release === undefined ? [] : await settingsFor(release, scratch)),
    ];
    const apt = (...args: string[]): Promise<string> =>
      run("apt-get", [...settings.flatMap((one) => ["-o", one]), "--yes", ...args]);
    await apt("update");
    await apt("install", "--download-only", "--reinstall", "--no-install-recommends", ...packages);
    const files = readdirSync(join(scratch, "archives")).filter((name) => name.endsWith(".deb"));
    // Programs go last, so that a run which is cut short leaves none without its libraries.
    for (const file of files.sort(by((name) => packages.some((wanted) => name.startsWith(`${wanted}_`))))) {
      await run("dpkg-deb", ["--extract", join(scratch, "archives", file), root]);
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** As on a machine of that release which has this one's mirror, and nothing installed. */
async function settingsFor(release: string, scratch: string): Promise<string[]> {
  const sources = await run("apt-get", ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"]);
  const mirror = sources.split("\n").find((uri) => uri.endsWith("/debian/"));
  if (!mirror) throw new UserError("apt knows no mirror of Debian");
  writeFileSync(join(scratch, "sources.list"), `deb ${mirror} ${release} main\n`);
  return [
    `Dir::Etc::SourceList=${scratch}/sources.list`,
    "Dir::Etc::SourceParts=/dev/null",
    "Dir::State::status=/dev/null",
  ];
}
