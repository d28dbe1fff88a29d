// What the benchmarks on AWS share: a class, a Network, and a proxy that counts the operator's calls.

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { Network } from "../src/api/network.ts";
import { type LatticeTerms, NetworkClass } from "../src/api/network-class.ts";
import { conditionOf } from "../src/api/schema/status.ts";
import { launchOperator } from "../src/lab/operator.ts";
import { freePorts } from "../src/lab/ports.ts";
import { pollUntil } from "../src/util/async.ts";
import type { Rig } from "./rig.ts";

export const REGION = "eu-west-1";
export const ZONE = `${REGION}a`;
export const networkRef = { name: "prod" };

/** Takes note of a call, and gives the endpoint that it is for. */
type Counter = (request: IncomingMessage, body: string) => string;

/** Sends the operator's calls through a counter. Returns the function that ends that. */
export async function countCalls(rig: Rig, counter: Counter): Promise<() => void> {
  const [port] = await freePorts(1);
  const proxy = createServer((request, response) => {
    const relay = async (): Promise<void> => {
      const body = await text(request);
      const { authorization = "", "content-type": type = "" } = request.headers;
      const reply = await fetch(counter(request, body) + request.url, {
        method: request.method,
        headers: { authorization, "content-type": type },
        body: body || undefined,
      });
      response
        .writeHead(reply.status, { "x-amzn-errortype": reply.headers.get("x-amzn-errortype") ?? "" })
        .end(await reply.text());
    };
    relay().catch(() => response.destroy());
  });
  await once(proxy.listen(port, "127.0.0.1"), "listening");
  rig.cluster.awsEndpoint = `http://127.0.0.1:${port}`;
  return () => proxy.close().closeAllConnections();
}

export async function restartOperator(rig: Rig, flags: readonly string[] = []): Promise<void> {
  await rig.operator.daemon.stop();
  rig.operator = await launchOperator(rig.cluster, flags);
}

/** Gives the namespace of the Network, once that has its VPC. */
export async function buildVpc(rig: Rig, lattice?: LatticeTerms): Promise<string> {
  const { client } = rig;
  const quotas = { rulesPerSecurityGroup: 60, securityGroupsPerInterface: 5, addressesPerNATGateway: 2 };
  await client.create(NetworkClass, {
    metadata: { name: "aws" },
    spec: {
      provider: "AWS",
      region: REGION,
      zones: [ZONE],
      namespaceSelector: {},
      nodeSelector: {},
      reclaimPolicy: "Delete",
      interfaces: { reserved: 2, warm: 1 },
      quotas,
      lattice,
    },
  });
  const metadata = { namespace: await rig.newNamespace(), ...networkRef };
  await client.create(Network, { metadata, spec: { className: "aws", prefixes: ["10.0.0.0/16"] } });
  await pollUntil("the VPC", async () => {
    const network = await client.get(Network, metadata);
    return network && conditionOf(network, "Ready")?.status === "True";
  });
  return metadata.namespace;
}
