// The lab has no images. A container sees the machine's files, read-only, with its volumes laid over them.

import { readdirSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { by, unique } from "../../util/collections.ts";
import type { Environment } from "../../util/programs.ts";
import { API_SERVICE } from "../cluster.ts";
import { NETLOOM, NODE_OPTIONS } from "../operator.ts";
import type { Capabilities } from "./spec.ts";

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
}

/** Where a container sees all of the machine's files. */
export const MACHINE = "/.machine";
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
export function rootFlags(given: readonly Mount[], capabilities?: Capabilities): string[] {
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
    ...granted(capabilities).map((name) => ["--cap-add", `CAP_${name}`]),
  ].flat();
}

/** The machine's files stand in for the image, so a container must always be able to read them. */
function granted({ add, drop }: Capabilities = { add: [], drop: [] }): string[] {
  const isKept = (name: string): boolean =>
    drop.includes("ALL") ? name === "DAC_OVERRIDE" : !drop.includes(name);
  return CAPABILITIES.filter((name) => add.includes(name) || isKept(name));
}

/** What an image and the kubelet would set. Programs are found by a way that no volume hides. */
export function baseEnvironment({ PATH, LD_LIBRARY_PATH }: Environment): Environment {
  const unhidden = (folders?: string): string | undefined =>
    folders
      ?.split(delimiter)
      .map((folder) => join(MACHINE, folder))
      .join(delimiter);
  return {
    HOME: "/tmp",
    PATH: unhidden(PATH),
    LD_LIBRARY_PATH: unhidden(LD_LIBRARY_PATH),
    KUBERNETES_SERVICE_HOST: API_SERVICE.host,
    KUBERNETES_SERVICE_PORT: String(API_SERVICE.port),
  };
}

/** `netloom` is this build. */
export function onMachine([program = "", ...args]: readonly string[]): string[] {
  return program === "netloom" ? ["node", NODE_OPTIONS, join(MACHINE, NETLOOM), ...args] : [program, ...args];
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
