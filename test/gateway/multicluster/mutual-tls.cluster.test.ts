// A Gateway's proxy and an export's, both real HAProxies on loopback.

import { once } from "node:events";
import { connect } from "node:tls";
import { expect } from "vitest";
import { ServiceImport } from "../../../src/api/multicluster.ts";
import { render } from "../../../src/gateway/haproxy/render.ts";
import { idOf, mutualTlsFor } from "../../../src/gateway/multicluster/authority.ts";
import { poolOf } from "../../../src/gateway/wire.ts";
import { freePorts } from "../../../src/lab/ports.ts";
import { DAY_MS, newAuthority } from "../../../src/util/certificates.ts";
import { imported } from "../../support/gateway/objects.ts";
import { test } from "../../support/gateway/rig.ts";

const tlsOf = (authority, usage, other, { key = "test/web", now = Date.now(), present } = {}) => {
  const needs = {
    services: [{ key, uids: ["uid"] }],
    usage,
    gateway: usage === "clientAuth" ? "0a" : undefined,
    trusted: [other.cert],
  };
  return mutualTlsFor({ now, wakeAt: () => undefined }, authority, needs, present);
};

async function joined(rig) {
  const [east, west, [port]] = await Promise.all([newAuthority("east"), newAuthority("west"), freePorts(1)]);
  const [near, far] = [rig.proxies[0], await rig.addProxy("far")];
  rig.put(ServiceImport, "web", { ports: [{ port: 80 }] });
  rig.route("shop", [{ backendRefs: [imported("web")] }]);
  const load = async ({ haproxy, link }, routing, pools) => {
    await haproxy.load(render(routing, link, 1), pools);
    await haproxy.setEndpoints(pools);
  };
  const pools = new Map([[poolOf("ServiceImport/test/web:80"), [`127.0.0.2:${port}`]]]);
  const exportWith = (mutualTls, gateways = ["0a"]) => {
    const [name] = Object.keys(mutualTls.certificates);
    const exportedPorts = [{ name, id: idOf("uid"), port, backend: "Service/test/a:80" }];
    return load(far, { ...rig.routing, listeners: [], exportedPorts, gateways, mutualTls }, rig.pools);
  };
  const importWith = (mutualTls) => load(near, { ...rig.routing, mutualTls }, pools);
  return { east, west, port, near, far, exportWith, importWith };
}

test("an import sends nothing to an address that has passed to someone else", async ({ rig }) => {
  const { east, west, exportWith, importWith } = await joined(rig);
  await exportWith(await tlsOf(west, "serverAuth", east));
  await importWith(undefined);
  expect(await rig.outcome("/"), "without a certificate").toBe(503);
  await importWith(await tlsOf(east, "clientAuth", west));
  expect(await rig.outcome("/")).toBe("a");

  const anotherTenant = await tlsOf(west, "serverAuth", east, { key: "other/web" });
  for (const successor of [anotherTenant, await tlsOf(await newAuthority("stranger"), "serverAuth", east)]) {
    await exportWith(successor);
    await expect.poll(() => rig.outcome("/")).toBe(503);
    await exportWith(await tlsOf(west, "serverAuth", east));
    await expect.poll(() => rig.outcome("/")).toBe("a");
  }
});

test("an export refuses a valid certificate once it no longer lists that Gateway", async ({ rig }) => {
  const { east, west, exportWith, importWith } = await joined(rig);
  const server = await tlsOf(west, "serverAuth", east);
  await importWith(await tlsOf(east, "clientAuth", west));
  for (const others of [["0a0b"], []]) {
    await exportWith(server, [...others, "0a"]);
    await expect.poll(() => rig.outcome("/")).toBe("a");
    await exportWith(server, others);
    await expect.poll(() => rig.outcome("/"), { timeout: 5000 }).toBeOneOf([502, 503]);
  }
});

test("certificates are renewed after a day, and without a reload", async ({ rig }) => {
  const { east, west, port, near, far, exportWith, importWith } = await joined(rig);
  const [server, client] = [await tlsOf(west, "serverAuth", east), await tlsOf(east, "clientAuth", west)];
  expect(await tlsOf(west, "serverAuth", east, { present: server })).toEqual(server);
  await exportWith(server);
  await importWith(client);

  const now = Date.now() + DAY_MS;
  const renewed = await tlsOf(west, "serverAuth", east, { present: server, now });
  await exportWith(renewed);
  await importWith(await tlsOf(east, "clientAuth", west, { present: client, now }));
  expect([near.haproxy.reloads, far.haproxy.reloads, await rig.outcome("/")]).toEqual([1, 1, "a"]);

  const socket = connect({ host: "127.0.0.2", port, rejectUnauthorized: false }).on("error", () => undefined);
  await once(socket, "secureConnect");
  const shown = socket.getPeerX509Certificate().toString();
  socket.destroy();
  expect(renewed.certificates["web.test"]).toContain(shown);
  expect(server.certificates["web.test"]).not.toContain(shown);
});
