import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf, UserError } from "../util/errors.ts";
import { type Environment, findProgram, pathFolders, run } from "../util/programs.ts";
import { DEBIAN_RELEASE, unpackPackages } from "./debian.ts";
import { cacheFolder } from "./programs.ts";

const LEAST_MAJOR_VERSION = 3;

/** It runs on the libc that came with it. For a reload it starts itself again, by the name in argv0. */
const LAUNCHER = `#!/bin/sh
root=\${0%/*}/..
for loader in "$root"/usr/lib/*-linux-*/ld-linux*; do
  exec "$loader" --library-path "\${loader%/*}" --argv0 "$0" "$root/usr/sbin/haproxy" "$@"
done
`;

/** An environment with a HAProxy that proxies can use: the machine's, or else the one that the image has. */
export async function withHAProxy(env: Environment): Promise<Environment> {
  const own = findProgram("haproxy", pathFolders(env));
  const version = own && /version (\d+)/.exec(await run(own, ["-v"], { env }))?.[1];
  if (Number(version) >= LEAST_MAJOR_VERSION) return env;

  const root = join(cacheFolder(env), `haproxy-${DEBIAN_RELEASE}`);
  const folder = join(root, "launcher");
  if (!existsSync(join(folder, "haproxy"))) {
    await unpackPackages(["haproxy"], root, DEBIAN_RELEASE).catch((error: unknown) => {
      const lacks = `cannot find HAProxy ${LEAST_MAJOR_VERSION}.0 or later, nor fetch it`;
      throw new UserError(`${lacks} (${messageOf(error)}). Install it`);
    });
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "haproxy"), LAUNCHER, { mode: 0o755 });
  }
  return { ...env, PATH: [folder, ...pathFolders(env)].join(delimiter) };
}
