import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import {
  apiVersionOf,
  type Draft,
  isOfKind,
  type Kind,
  type KubeObject,
  type ObjectRef,
  type Scope,
} from "../api/object.ts";
import { isRecord } from "../util/json.ts";
import { inSlices } from "../util/turns.ts";
import { ApiError } from "./errors.ts";
import type { Request, Transport } from "./transport.ts";

export interface Listing<T> {
  items: T[];
  resourceVersion: string;
}

export type WatchEvent<T> =
  | { type: "ADDED" | "MODIFIED" | "DELETED"; object: T }
  | { type: "BOOKMARK"; object: { metadata: { resourceVersion: string } } };

export interface WatchOptions extends Scope {
  resourceVersion: string;
  timeoutSeconds: number;
  signal: AbortSignal;
}

const PAGE_SIZE = 250;
/** Nobody reads warnings about unknown fields, and looking for them costs the API server time. */
const NO_WARNINGS = { fieldValidation: "Ignore" };
const WATCH_SLACK_MS = 3000;
/** A watch from "" or "0" would start anywhere, and miss deletions. */
const VERSION = /^[1-9]\d*$/;

const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(z.unknown()).nullish(),
});

/** Typed, uncached calls. Every change of an existing object carries a precondition, except `patch`. */
export class Client {
  readonly transport: Transport;

  constructor(transport: Transport) {
    this.transport = transport;
  }

  /** Undefined only if the server says that the object does not exist. An error is never absence. */
  async get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, timeoutMs?: number): Promise<T | undefined> {
    const request = { method: "GET", path: objectPath(kind, ref), timeoutMs } as const;
    const object = await unlessMissing(ref, this.#call(kind, request));
    return object && kept(kind, object);
  }

  /**
   * One consistent snapshot, fetched in pages. With `notOlderThan`, the API server may answer from its cache.
   * `onItem` may drop an object, or swap it for an equal one that is held already.
   */
  async list<T extends KubeObject>(
    kind: Kind<T>,
    options: Scope & { notOlderThan?: string } = {},
    onItem = (item: T): T | undefined => item,
  ): Promise<Listing<T>> {
    const { namespace, notOlderThan, ...selectors } = options;
    const first = notOlderThan && { resourceVersion: notOlderThan, resourceVersionMatch: "NotOlderThan" };
    const fetchPage = async (next?: string): Promise<z.output<typeof page>> => {
      const query = {
        ...selectors,
        limit: String(kind.pageSize ?? PAGE_SIZE),
        ...(next ? { continue: next } : first),
      };
      return page.parse(
        await this.transport.request({ method: "GET", path: listPath(kind, namespace), query }),
      );
    };
    const items: T[] = [];
    const take = (item: unknown): void => {
      const object = kept(kind, decode(kind, item));
      const wanted = object && onItem(object);
      if (wanted) items.push(wanted);
    };
    let body = await fetchPage();
    for (;;) {
      const { metadata, items: received } = body;
      // The server works on the next page while this one is decoded.
      const [next] = await Promise.all([
        metadata.continue ? fetchPage(metadata.continue) : undefined,
        setImmediate().then(() => inSlices(received ?? [], take)),
      ]);
      if (!next) return { items, resourceVersion: metadata.resourceVersion };
      body = next;
    }
  }

  /** The version at which the kind is now. */
  async versionOf(kind: Kind): Promise<string> {
    const reply = await this.transport.request({
      method: "GET",
      path: listPath(kind),
      query: { limit: "1" },
    });
    return page.parse(reply).metadata.resourceVersion;
  }

  /** Ends when the server does. Throws on an error event, and on a socket that stays silent past the timeout. */
  async watch<T extends KubeObject>(
    kind: Kind<T>,
    { namespace, timeoutSeconds, signal, ...rest }: WatchOptions,
    onEvent: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const query = {
      ...rest,
      watch: "true",
      allowWatchBookmarks: "true",
      timeoutSeconds: String(timeoutSeconds),
    };
    const timeoutMs = timeoutSeconds * 1000 + WATCH_SLACK_MS;
    const path = listPath(kind, namespace);
    for await (const lines of this.transport.lines({ method: "GET", path, query, timeoutMs, signal })) {
      for (const line of lines) onEvent(decodeEvent(kind, line));
    }
  }

  create<T extends KubeObject>(kind: Kind<T>, draft: Draft<T>, timeoutMs?: number): Promise<T> {
    const body = { apiVersion: apiVersionOf(kind), kind: kind.name, ...draft };
    return this.#call(kind, {
      method: "POST",
      path: listPath(kind, draft.metadata.namespace),
      body,
      timeoutMs,
    });
  }

  update<T extends KubeObject>(kind: Kind<T>, object: T, timeoutMs?: number): Promise<T> {
    return this.#call(kind, {
      method: "PUT",
      path: objectPath(kind, object.metadata),
      query: NO_WARNINGS,
      body: object,
      timeoutMs,
    });
  }

  updateStatus<T extends KubeObject>(kind: Kind<T>, object: T, status: object): Promise<T> {
    // The server takes only status from this body. But without the labels and annotations, it would forget
    // which manager applied them, and a GitOps tool could then never remove one.
    const { metadata } = object;
    const body = { apiVersion: object.apiVersion, kind: object.kind, metadata, status };
    return this.#call(kind, {
      method: "PUT",
      path: `${objectPath(kind, metadata)}/status`,
      query: NO_WARNINGS,
      body,
    });
  }

  /** Merges into the status of a built-in kind, which others write too. */
  async patchStatus<T extends KubeObject>(kind: Kind<T>, { metadata }: T, status: object): Promise<T> {
    const object = await this.#call(kind, {
      method: "PATCH",
      path: `${objectPath(kind, metadata)}/status`,
      body: { metadata: { resourceVersion: metadata.resourceVersion }, status },
      contentType: "application/strategic-merge-patch+json",
    });
    return kept(kind, object) ?? object;
  }

  /** A JSON merge patch. */
  patch<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, body: object, timeoutMs?: number): Promise<T> {
    const contentType = "application/merge-patch+json";
    return this.#call(kind, { method: "PATCH", path: objectPath(kind, ref), body, contentType, timeoutMs });
  }

  /** Deletes exactly this version. Returns the object if finalizers still hold it. */
  async delete<T extends KubeObject>(
    kind: Kind<T>,
    { metadata }: T,
    gracePeriodSeconds?: number,
  ): Promise<T | undefined> {
    const { uid, resourceVersion } = metadata;
    const body = {
      preconditions: { uid, resourceVersion },
      propagationPolicy: "Background",
      gracePeriodSeconds,
    };
    const path = objectPath(kind, metadata);
    const reply = await unlessMissing(metadata, this.transport.request({ method: "DELETE", path, body }));
    return isOfKind(kind, reply) && reply.metadata.finalizers?.length ? decode(kind, reply) : undefined;
  }

  async #call<T extends KubeObject>(kind: Kind<T>, request: Request): Promise<T> {
    return decode(kind, await this.transport.request(request));
  }
}

export function groupPath(kind: Kind): string {
  return `/${kind.group ? "apis" : "api"}/${apiVersionOf(kind)}`;
}

export function listPath(kind: Kind, namespace?: string): string {
  const scope = kind.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${groupPath(kind)}${scope}/${kind.plural}`;
}

export function objectPath(kind: Kind, { namespace, name }: ObjectRef): string {
  return `${listPath(kind, namespace)}/${encodeURIComponent(name)}`;
}

async function unlessMissing<T>({ name }: ObjectRef, reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof ApiError && error.saysMissing(name)) return undefined;
    throw error;
  }
}

function kept<T extends KubeObject>(kind: Kind<T>, object: T): T | undefined {
  return kind.transform ? kind.transform(object) : object;
}

function decode<T extends KubeObject>(kind: Kind<T>, value: unknown): T {
  if (isRecord(value) && isRecord(value.metadata)) {
    // Lists of built-in kinds leave these out of their items.
    value.kind ??= kind.name;
    value.apiVersion ??= apiVersionOf(kind);
    // Often most of an object's bytes. The server keeps them when an update leaves them out.
    const { managedFields: _dropped, ...metadata } = value.metadata;
    value.metadata = metadata;
  }
  if (isOfKind(kind, value)) return value;
  throw new Error(`the API server sent something other than a ${kind.name}`);
}

/** Throws a SyntaxError for all that is neither a usable event nor the server's own error. */
function decodeEvent<T extends KubeObject>(kind: Kind<T>, line: string): WatchEvent<T> {
  const event: unknown = JSON.parse(line);
  const { type, object } = isRecord(event) ? event : {};
  const { code, metadata, kind: sent } = isRecord(object) ? object : {};
  if (type === "ERROR" && typeof code === "number") throw ApiError.from(code, object);

  const { name, resourceVersion } = isRecord(metadata) ? metadata : {};
  const hasVersion = typeof resourceVersion === "string" && VERSION.test(resourceVersion);
  const isChange = type === "ADDED" || type === "MODIFIED" || type === "DELETED";
  const isComplete = type === "BOOKMARK" || (isChange && typeof name === "string" && name !== "");
  if (!isComplete || !hasVersion || (sent ?? kind.name) !== kind.name)
    throw new SyntaxError(`the API server sent something other than an event of a ${kind.name}`);

  const whole = decode(kind, object);
  const shown = type === "BOOKMARK" ? whole : kept(kind, whole);
  return shown ? { type, object: shown } : { type: "DELETED", object: whole };
}
