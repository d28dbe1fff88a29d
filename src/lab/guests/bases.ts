// Stand-ins for the images that the Dockerfile starts from, made of Debian's packages and conda-forge's.

import { dirname, join } from "node:path";
import { UserError } from "../../util/errors.ts";
import { run } from "../../util/programs.ts";
import { DEBIAN_RELEASE } from "../debian.ts";
import { ensurePrograms } from "../programs.ts";
import type { Image } from "./dockerfile.ts";
import type { LayerStore, Stack } from "./layers.ts";
import { copyInto, DEFAULT_PATH, runIn, writeFiles } from "./steps.ts";

export async function debian(store: LayerStore, release = DEBIAN_RELEASE): Promise<Stack> {
  const flags = ["--quiet", "--mode=root", "--variant=minbase", "--dpkgopt=force-unsafe-io"];
  const transform = ["doc", "man", "locale"].map((folder) => `--dpkgopt=path-exclude=/usr/share/${folder}/*`);
  const args = [...flags, ...transform, release];
  const layer = await store.cached(`Debian ${release}`, args, async (folder) => {
    await run("unshare", ["--mount", "--propagation=private", "mmdebstrap", ...args, folder], {
      env: store.env,
    });
    // It copies this machine's.
    writeFiles(folder, { "etc/resolv.conf": "", "etc/hostname": "", "etc/hosts": "127.0.0.1 localhost\n" });
  });
  // As in Debian's own images, packages start no services.
  return runIn(store, [layer], `printf '#!/bin/sh\\nexit 101\\n' >${NO_SERVICES} && chmod +x ${NO_SERVICES}`);
}

export const NO_SERVICES = "/usr/sbin/policy-rc.d";

export const aptInstall = (packages: string): string =>
  `apt-get update && apt-get install --yes --no-install-recommends ${packages} && apt-get clean`;

/** The folder of a package from conda-forge, fetched once. */
export async function condaPackage(
  store: LayerStore,
  name: string,
  version: string,
  program: string,
): Promise<string> {
  const tools = {
    folder: `${name}-${version}`,
    packages: [`${name}=${version}`],
    programs: [program],
    isExact: true,
  };
  // KUBEBUILDER_ASSETS has programs for this machine, and not whole packages.
  const programs = await ensurePrograms(tools, { ...store.env, KUBEBUILDER_ASSETS: undefined });
  return dirname(dirname(programs(program)));
}

export async function baseImage(store: LayerStore, reference: string): Promise<Image> {
  const [, name, version = "", release] = /^(node|golang):([\d.]+)-([a-z]+)(?:-slim)?$/.exec(reference) ?? [];
  if (!name) throw new UserError(`the lab has no stand-in for the image ${reference}`);
  const base = await debian(store, release);
  if (name === "golang") {
    const go = join(await condaPackage(store, "go-nocgo", version, "go"), "go");
    return {
      stack: await copyInto(store, base, [go], "/usr/local/go", { version: reference }),
      env: { PATH: `/usr/local/go/bin:${DEFAULT_PATH}`, GOTOOLCHAIN: "local" },
      workDir: "/",
    };
  }
  // Apart from /usr/local, where its libraries would take the place of Debian's.
  const node = await condaPackage(store, "nodejs", version, "node");
  const copied = await copyInto(store, base, [node], "/opt/node", { version: reference });
  // Its OpenSSL looks for settings in the cache that it was fetched into, and fails if a folder on the way is closed.
  const links =
    "ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx /usr/local/bin/ && chmod 755 /root";
  return { stack: await runIn(store, copied, links), env: { PATH: DEFAULT_PATH }, workDir: "/" };
}
