// The last release, built from the repository's history.

import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { MACHINE } from "../../src/lab/kubelet/root.ts";
import { cacheFolder } from "../../src/lab/programs.ts";
import { UserError } from "../../src/util/errors.ts";
import { shortHash } from "../../src/util/hash.ts";
import { packagePath } from "../../src/util/package.ts";
import { run } from "../../src/util/programs.ts";

export const VERSION = "0.1.0";
const COMMIT = "0dd14a16702a881540de26689fa9833e966bbb79";
const PARTS = ["src", "crds", "deploy", "examples", "package.json", "tsconfig.json", "tsconfig.build.json"];

const git = (...args) => run("git", ["-C", packagePath("."), ...args]);

/** Resolves with its folder. Beside its own files, that has `plugin` for CNI, and `image` for its Pods. */
export async function ensureRelease() {
  await git("cat-file", "-e", `${COMMIT}^{commit}`).catch(() => {
    throw new UserError(
      `this checkout lacks release ${VERSION}, commit ${COMMIT}; run git fetch --unshallow`,
    );
  });
  // It borrows this checkout's packages, which saves an install.
  const modules = realpathSync(packagePath("node_modules"));
  mkdirSync(cacheFolder(process.env), { recursive: true });
  const name = `release-${VERSION}-${shortHash(COMMIT, modules, process.execPath)}`;
  const root = join(realpathSync(cacheFolder(process.env)), name);
  if (existsSync(root)) return root;

  const scratch = mkdtempSync(`${root}.partial-`);
  try {
    await build(scratch, root, modules);
    renameSync(scratch, root);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return root;
}

async function build(scratch, root, modules) {
  const at = (path) => join(scratch, path);
  await git("archive", `--output=${at("source.tar")}`, COMMIT, ...PARTS);
  await run("tar", ["--extract", `--file=${at("source.tar")}`, `--directory=${scratch}`]);
  rmSync(at("source.tar"));
  // Relative, since a container sees the machine's files below another folder.
  symlinkSync(relative(root, modules), at("node_modules"));
  await run(join(modules, ".bin/tsc"), ["--project", at("tsconfig.build.json")]);

  const program = (name, text) => writeFileSync(at(name), text, { mode: 0o755 });
  // The release joined this script and Node.js into one file, which takes a gigabyte and changes nothing that it does.
  program("plugin", `#!/bin/sh\nexec "${process.execPath}" "${join(root, "dist/cni/plugin.cjs")}"\n`);
  program("image", `#!/bin/sh\nexec node "${join(MACHINE, root, "dist/cli/main.js")}" "$@"\n`);
}
