import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createServer, type Server } from "node:https";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { ClusterNode, Namespace } from "../../api/builtin.ts";
import { networkOfNamespace, networkOfPod } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { type ObjectRef, refKey, type WithMeta } from "../../api/object.ts";
import { entryName, objectName } from "../../api/schema/names.ts";
import type { BindAddress } from "../../controller/endpoints.ts";
import type { Runtime } from "../../controller/runtime.ts";
import { takesPods } from "../../node/pods.ts";
import { backoffMs, KeyedLock, pause } from "../../util/async.ts";
import type { KeyPair } from "../../util/certificates.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { sameData } from "../../util/json.ts";
import { interfaceKeyOf } from "../pod-plan.ts";
import { syncCertificate } from "./certificate.ts";
import { type CloudNeeds, cloudNeedsOf, isInWrongZone } from "./cloud.ts";
import { annotationPatch, annotationsFor, mutationFor, podSpec } from "./mutation.ts";

export interface WebhookOptions {
  address: BindAddress;
  /** Of its Secret, and by name of its MutatingWebhookConfiguration. */
  ref: ObjectRef;
  guardImage: string;
}

const CERTIFICATE_CHECK_MS = 10_000;
/** Any Pod can call it. The API server itself takes no object above 3 MiB. */
const MAX_BODY_BYTES = 4 * 2 ** 20;
/** The API server waits no longer than this for an answer. */
const REQUEST_TIMEOUT_MS = 30_000;
/** The API server keeps an idle connection for 90 s, and fails a request that it sends on one that is closing. */
const KEEP_ALIVE_MS = 120_000;

const metadata = z
  .object({ name: z.string().optional(), annotations: z.record(z.string(), z.string()).optional() })
  .optional();
const review = z.object({
  request: z.object({ uid: z.string(), namespace: entryName, object: z.object({ metadata, spec: podSpec }) }),
});

/** The admission webhook for Pods that ask for a Network. Every replica serves it. */
export class Webhook {
  readonly #options: WebhookOptions;
  readonly #runtime: Runtime;
  #pair?: KeyPair;

  constructor(options: WebhookOptions, runtime: Runtime) {
    this.#options = options;
    this.#runtime = runtime;
  }

  get whyNotReady(): string | undefined {
    return this.#pair ? undefined : "the webhook has no certificate yet";
  }

  /** Serves while `work` runs. */
  async during(work: () => Promise<void>): Promise<void> {
    const { address } = this.#options;
    // One body at a time from each client bounds the memory that a Pod can make us hold.
    const clients = new KeyedLock();
    const server = createServer(
      { requestTimeout: REQUEST_TIMEOUT_MS, keepAliveTimeout: KEEP_ALIVE_MS },
      (request, response) => {
        clients
          .run(request.socket.remoteAddress ?? "", () => this.#answer(request))
          .then(
            (body) =>
              response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body)),
            (error: unknown) => response.writeHead(400).end(messageOf(error)),
          );
      },
    );
    await once(server.listen(address.port, address.host), "listening").catch((error: unknown) => {
      throw new UserError(`cannot serve the webhook: ${messageOf(error)}`);
    });

    const finished = new AbortController();
    const renewing = this.#keepCertificate(server, finished.signal);
    try {
      await work();
    } finally {
      finished.abort();
      server.close().closeAllConnections();
      await renewing;
    }
  }

  /** It is no controller, since a standby needs it too. */
  async #keepCertificate(server: Server, signal: AbortSignal): Promise<void> {
    const { client, log } = this.#runtime;
    for (let failures = 0; !signal.aborted; ) {
      try {
        const pair = await syncCertificate(client, this.#options.ref);
        if (!sameData(pair, this.#pair)) server.setSecureContext(pair);
        this.#pair = pair;
        failures = 0;
      } catch (error) {
        // One error for an outage, and none for a race with another replica.
        log[++failures === 3 ? "error" : "debug"](
          { error: messageOf(error) },
          "cannot get the webhook's certificate",
        );
      }
      await pause(
        failures > 0 ? backoffMs(failures, 50, CERTIFICATE_CHECK_MS) : CERTIFICATE_CHECK_MS,
        signal,
      );
    }
  }

  /** Uncached, since a chart is often installed the moment that its namespace is labelled. */
  async #networkOf(name: string): Promise<Required<ObjectRef> | undefined> {
    const namespace = await this.#runtime.client.get(Namespace, { name });
    return namespace && networkOfNamespace(namespace);
  }

  /** Uncached only if the cache lacks the Network, whose class never changes. */
  async #cloudNeedsOf(pod: WithMeta<"namespace" | "name" | "annotations">): Promise<CloudNeeds | undefined> {
    const { cache, client } = this.#runtime;
    const ref = networkOfPod(pod);
    if (!ref || !objectName.safeParse(ref.name).success) return undefined;
    const network = cache.store(Network).items.get(refKey(ref)) ?? (await client.get(Network, ref));
    const nic = cache.store(NetworkInterface).items.get(interfaceKeyOf(pod));
    return network && cloudNeedsOf(network, pod.metadata.annotations ?? {}, nic);
  }

  async #answer(request: IncomingMessage): Promise<object> {
    if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES))
      throw new Error(`send an AdmissionReview with a Content-Length of at most ${MAX_BODY_BYTES}`);
    const { uid, namespace, object } = review.parse(await json(request)).request;
    const node = this.#runtime.cache.store(ClusterNode).items.get(object.spec.nodeName ?? "");
    const labelled = await this.#networkOf(namespace);
    const annotations = annotationsFor(object.metadata?.annotations, namespace, labelled);
    const cloud = await this.#cloudNeedsOf({
      metadata: { namespace, name: object.metadata?.name ?? "", annotations },
    });
    const { patch, warnings } = mutationFor(object.spec, {
      image: this.#options.guardImage,
      now: Date.now(),
      isNodeOpen: node !== undefined && takesPods(node),
      isWrongZone: node && isInWrongZone(cloud, node),
      cloud,
    });
    const whole = [...annotationPatch(object.metadata?.annotations, namespace, labelled), ...patch];
    const encoded = Buffer.from(JSON.stringify(whole)).toString("base64");
    return {
      apiVersion: "admission.k8s.io/v1",
      kind: "AdmissionReview",
      response: { uid, allowed: true, patchType: "JSONPatch", patch: encoded, warnings },
    };
  }
}
