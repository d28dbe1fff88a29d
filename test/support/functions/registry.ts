import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { run } from "../../../src/util/programs.ts";
import { scratchDir } from "../scratch.ts";

/** An npm registry on loopback, until the test ends. */
export async function startRegistry() {
  const releases = [];
  const registry = {
    isDown: false,
    /** `main` is the text of its index.js. */
    async publish(name, version, main, manifest = {}, files = {}) {
      const dir = scratchDir();
      const whole = { name, version, ...manifest };
      for (const [path, text] of Object.entries({
        "package.json": JSON.stringify(whole),
        "index.js": main,
        ...files,
      })) {
        mkdirSync(dirname(join(dir, "package", path)), { recursive: true });
        writeFileSync(join(dir, "package", path), text);
      }
      await run("tar", ["-czf", "packed.tgz", "package"], { cwd: dir });
      releases.push({
        ...whole,
        path: `/${name}/-/${name.split("/").at(-1)}-${version}.tgz`,
        tarball: readFileSync(join(dir, "packed.tgz")),
      });
    },
  };

  const server = createServer(({ url, headers }, response) => {
    const asked = decodeURIComponent(url);
    const own = releases.filter(({ name }) => `/${name}` === asked);
    const described = own.map(({ path, tarball, ...manifest }) => {
      const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
      return [
        manifest.version,
        { ...manifest, dist: { tarball: `http://${headers.host}${path}`, integrity } },
      ];
    });
    const listing =
      own[0] &&
      JSON.stringify({
        name: own[0].name,
        "dist-tags": { latest: own.at(-1).version },
        versions: Object.fromEntries(described),
      });
    const body = registry.isDown
      ? undefined
      : (listing ?? releases.find(({ path }) => path === asked)?.tarball);
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(body ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return Object.assign(registry, { port, url: `http://127.0.0.1:${port}` });
}
