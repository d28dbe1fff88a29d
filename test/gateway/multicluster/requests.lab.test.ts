// Real requests, from one lab's Gateway to a Pod in a second lab.

import { expect, onTestFinished } from "vitest";
import { Gateway, HTTPRoute } from "../../../src/api/gateway-api.ts";
import { textOf } from "../../../src/api/gateway-parts.ts";
import { AUTHORITY_SECRET, ServiceExport, ServiceImport } from "../../../src/api/multicluster.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { EndpointSlice, Pod, Service } from "../../../src/api/workloads.ts";
import { idOf } from "../../../src/gateway/multicluster/authority.ts";
import { IMPORT_LABEL } from "../../../src/gateway/multicluster/slices.ts";
import { SECOND_HALF } from "../../../src/lab/fabric.ts";
import { LAB_NAMESPACE } from "../../../src/lab/install.ts";
import { issue, newAuthority } from "../../../src/util/certificates.ts";
import { imported, to } from "../../support/gateway/objects.ts";
import { Site, test } from "../../support/gateway/site.ts";
import { join, readerOf } from "../../support/joining.ts";
import { startLab } from "../../support/lab/start.ts";
import { network } from "../../support/objects.ts";
import { UPSTREAM_CRDS } from "../../support/upstream.ts";
import { Secret } from "../../support/workloads.ts";

const EXPORT_IP = "203.0.113.129";
const DIAL = `
  const options = { host: process.argv[1], port: 80, rejectUnauthorized: false, ...JSON.parse(process.argv[2]) };
  const end = (text) => process.stdout.write(String(text), () => process.exit());
  https.get(options, ({ statusCode }) => end(statusCode)).on("error", () => end("refused"));
  setTimeout(end, 10_000, "no answer");`;

test("only the Gateways of a joined cluster reach an export, and they leave one that fails", async ({
  site,
  skip,
}) => {
  const lab = await startLab(skip, {
    pods: true,
    nodes: 1,
    crds: UPSTREAM_CRDS,
    prefixes: [SECOND_HALF],
    operatorFlags: ["--gateway-replicas=1"],
    beside: site.lab.sandbox.handle,
  });
  const far = new Site(lab);
  onTestFinished(() => far.close().then(() => lab.close()));
  far.namespace = await far.newNamespace(undefined, site.namespace);
  await Promise.all([network(far), far.prepareForPods(far.namespace)]);
  await far.backend("west");
  const { metadata } = await far.create(ServiceExport, "west");
  await far.expectCondition(
    ServiceExport,
    "west",
    "Ready",
    true,
    /at 203\.0\.113\.129, through LoadBalancer \S+$/,
  );

  await join(site, `${LAB_NAMESPACE}/west`, await readerOf(far));
  onTestFinished(() => site.remove(Secret, `${LAB_NAMESPACE}/west`));
  await site.create(ServiceImport, "west", { type: "ClusterSetIP", ports: [{ port: 80 }] });
  const weighted = (here, there) => [
    { backendRefs: [to("v1", { weight: here }), imported("west", { weight: there })] },
  ];
  await site.route("shop", weighted(0, 1));
  await site.expectRoute("shop", { Accepted: true, ResolvedRefs: "BackendUnreachable" });

  await site.create(NATGateway, "egress", { networkRef: { name: "prod" }, ips: [{ name: "a" }] });
  await site.ready(NATGateway, "egress");
  await site.expectRoute("shop", { ResolvedRefs: true });
  await site.expectAnswers([["/", "west"]]);

  const answers = async () => {
    await site.caughtUp();
    const seen = [];
    for (let sent = 0; sent < 60; sent++) seen.push(await site.send("request", {}));
    return [...new Set(seen.map(({ backend, status }) => backend ?? status))].sort();
  };
  // A tenant can write these, so they must steer nothing.
  const forged = {
    metadata: { ...site.ref(EndpointSlice, "forged"), labels: { [IMPORT_LABEL]: "west" } },
    addressType: "IPv4",
  };
  await site.client.create(EndpointSlice, {
    ...forged,
    ports: [{ port: 80 }],
    endpoints: [{ addresses: ["198.51.100.10"] }],
  });
  expect(await answers()).toEqual(["west"]);
  await site.edit(HTTPRoute, "shop", { rules: weighted(1, 1) });
  expect(await answers()).toEqual(["v1", "west"]);
  await site.edit(HTTPRoute, "shop", { rules: weighted(1, 0) });
  expect(await answers()).toEqual(["v1"]);

  await site.edit(HTTPRoute, "shop", { rules: weighted(0, 1) });
  await site.expectAnswers([["/", "west"]]);

  // From the outside host, which is joined to neither.
  const authorityOf = async (world) => {
    const secret = await world.get(Secret, `${LAB_NAMESPACE}/${AUTHORITY_SECRET}`);
    return { cert: textOf(secret, "tls.crt"), key: textOf(secret, "tls.key") };
  };
  const main = (await site.get(Gateway, "main")).metadata.uid;
  const dial = async (
    authority,
    { name = "west", usage = "clientAuth", uid = metadata.uid, gateway = main } = {},
  ) => {
    const pair =
      authority &&
      (await issue(authority, {
        subject: `CN=${name}.${site.namespace}, OU=${idOf(uid)}, O=${idOf(gateway)}`,
        usage,
      }));
    return far.outside.run(process.execPath, "-e", DIAL, EXPORT_IP, JSON.stringify(pair ?? {}));
  };
  const joined = await authorityOf(site);
  expect(await dial(joined)).toBe("200");
  expect(await dial(joined, { name: "another" }), "the certificate of another export").toBe("refused");
  expect(await dial(joined, { usage: "serverAuth" }), "an exporter's own certificate").toBe("refused");
  expect(await dial(joined, { uid: "earlier" }), "that of an earlier export of its name").toBe("refused");
  expect(await dial(joined, { gateway: "other" }), "that of a Gateway without a route").toBe("refused");
  expect(await dial(await newAuthority("stranger"))).toBe("refused");
  expect(await dial(undefined), "no certificate").toBe("refused");
  expect((await far.send("request", { ip: EXPORT_IP })).backend, "plain text").toBeUndefined();

  // The exporter's operator is silent from here, and a second exporter takes over.
  await site.create(Service, "west", { selector: { app: "v2" }, ports: [{ port: 80, targetPort: 8080 }] });
  await site.create(ServiceExport, "west");
  await site.expectCondition(ServiceExport, "west", "Ready", true);
  await expect.poll(answers).toEqual(["v2", "west"]);
  lab.operator.daemon.signal("SIGSTOP");
  onTestFinished(() => lab.operator.daemon.signal("SIGCONT"));
  await far.remove(Pod, "west");
  await far.expectGone(Pod, "west");
  await expect.poll(answers).toEqual(["v2"]);
  lab.operator.daemon.signal("SIGCONT");

  await far.remove(ServiceExport, "west");
  await site.remove(ServiceExport, "west");
  await site.expectCondition(ServiceImport, "west", "Ready", "Pending");
  await site.expectAnswers([["/", 503]]);
}, 240_000);
