// The lab has no images. A container sees the machine's files, read-only, with its volumes laid over them.

import { readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { by, unique } from "../../util/collections.ts";

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
}

const MACHINE = "/.machine";
/** Some of what runtimes leave a container. */
const CAPABILITIES = [
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "KILL",
  "NET_BIND_SERVICE",
  "NET_RAW",
  "SETGID",
  "SETUID",
];

/** Bubblewrap's flags. A mount point cannot be made on the machine, so each folder above one is rebuilt from links. */
export function rootFlags(given: readonly Mount[]): string[] {
  const mounts = given
    .map((mount) => ({ ...mount, target: resolve("/", mount.target) }))
    .sort(by(({ target }) => target));
  const targets = mounts.map(({ target }) => target);
  const isInVolume = (path: string): boolean => targets.some((target) => `${path}/`.startsWith(`${target}/`));
  const rebuilt = unique(["/", ...targets.flatMap(foldersAbove)]).filter((folder) => !isInVolume(folder));
  const taken = new Set([...rebuilt, ...targets, "/proc", "/dev"]);
  const links = rebuilt.flatMap(entriesOf).filter((path) => !taken.has(path));
  return [
    ["--ro-bind", "/", MACHINE],
    ...links.map((path) => ["--symlink", MACHINE + path, path]),
    ["--ro-bind", "/proc", "/proc"],
    ["--dev-bind", "/dev", "/dev"],
    ...mounts.map(({ source, target, readOnly }) => [readOnly ? "--ro-bind" : "--bind", source, target]),
    ["--cap-drop", "ALL"],
    ...CAPABILITIES.map((name) => ["--cap-add", `CAP_${name}`]),
  ].flat();
}

function foldersAbove(path: string): string[] {
  return path === "/" ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}
