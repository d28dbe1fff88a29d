import type { Kind, KubeObject, Scope } from "../api/object.ts";
import { Client } from "../kube/client.ts";
import { ApiError } from "../kube/errors.ts";
import type { ClusterAccess } from "../kube/kubeconfig.ts";
import { type Request, Transport } from "../kube/transport.ts";
import { messageOf, UserError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";
import { Snapshot } from "./snapshot.ts";

/** Reads objects for one command. */
export class ClusterReader {
  /** The kubeconfig context's. */
  readonly namespace: string;
  readonly #client: Client;

  constructor(access: ClusterAccess, env: Environment) {
    this.namespace = access.namespace;
    this.#client = new Client(new Transport(access, { env }));
  }

  /** Without a namespace, from all of them. */
  async read(kinds: readonly Kind[], namespace?: string, into = new Snapshot()): Promise<Snapshot> {
    await this.#explained(() => this.#list(kinds, namespace, into));
    return into;
  }

  /** For what a tenant may not be allowed to see. Resolves false then. */
  readIfAllowed(kinds: readonly Kind[], where: string | Scope | undefined, into: Snapshot): Promise<boolean> {
    return this.#explained(() => this.#list(kinds, where, into).then(() => true, unlessForbidden));
  }

  /** For kinds that a cluster may lack, or a role may not cover. */
  readIfOffered(kinds: readonly Kind[], namespace: string | undefined, into: Snapshot): Promise<void> {
    return this.#readUnless([403, 404], kinds, namespace, into);
  }

  /** For kinds that a cluster may lack, where an answer without those that it has would be wrong. */
  readIfInstalled(kinds: readonly Kind[], into: Snapshot): Promise<void> {
    return this.#readUnless([404], kinds, undefined, into);
  }

  get<T extends KubeObject>(kind: Kind<T>, name: string): Promise<T | undefined> {
    return this.#explained(() => this.#client.get(kind, { name }));
  }

  getIfAllowed<T extends KubeObject>(
    kind: Kind<T>,
    name: string,
    namespace?: string,
  ): Promise<T | undefined | false> {
    return this.#explained(() => this.#client.get(kind, { namespace, name }).catch(unlessForbidden));
  }

  /** For the few commands that make objects. */
  change<T>(write: (client: Client) => Promise<T>): Promise<T> {
    return this.#explained(() => write(this.#client));
  }

  /** Visits whole objects, and holds no more than a page of them. Like `request` and `lines`, it throws the client's own errors. */
  async forEach<T extends KubeObject>(
    kind: Kind<T>,
    scope: Scope,
    visit: (object: T) => void,
  ): Promise<void> {
    await this.#client.list({ ...kind, transform: undefined }, scope, (object) => {
      visit(object);
      return undefined;
    });
  }

  request(request: Request): Promise<unknown> {
    return this.#client.transport.request(request);
  }

  lines(request: Request): AsyncGenerator<string[]> {
    return this.#client.transport.lines(request);
  }

  close(): Promise<void> {
    return this.#client.transport.close();
  }

  async #readUnless(
    codes: readonly number[],
    kinds: readonly Kind[],
    namespace: string | undefined,
    into: Snapshot,
  ): Promise<void> {
    const pass = (error: unknown): void => {
      if (!(error instanceof ApiError && codes.includes(error.code))) throw error;
    };
    await this.#explained(() =>
      Promise.all(kinds.map((kind) => this.#list([kind], namespace, into).catch(pass))),
    );
  }

  async #list(kinds: readonly Kind[], where: string | Scope | undefined, into: Snapshot): Promise<void> {
    const scope = typeof where === "object" ? where : { namespace: where };
    await Promise.all(
      kinds.map(async (kind) => {
        for (const object of (await this.#client.list(kind, scope)).items) into.put(kind, object);
      }),
    );
  }

  async #explained<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await request();
    } catch (error) {
      const { origin } = this.#client.transport.server;
      if (error instanceof UserError) throw error;
      if (!(error instanceof ApiError)) throw new UserError(`cannot reach ${origin}: ${messageOf(error)}`);
      throw new UserError(
        error.code === 404 && !error.message.startsWith("namespaces ")
          ? `Netloom's CRDs are not installed at ${origin}`
          : `${origin} says: ${error.message}`,
      );
    }
  }
}

function unlessForbidden(error: unknown): false {
  if (error instanceof ApiError && error.code === 403) return false;
  throw error;
}
