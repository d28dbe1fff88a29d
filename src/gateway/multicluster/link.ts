import { Importer } from "../../api/importer.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { ServiceExport } from "../../api/multicluster.ts";
import { type KubeObject, keyNear, keyOf, type Scope } from "../../api/object.ts";
import { type Publication, publication } from "../../api/remote-export.ts";
import { derivedName, OWNER_LABEL, ROLE_LABEL } from "../../controller/children.ts";
import type { Lifetime } from "../../controller/context.ts";
import { Client } from "../../kube/client.ts";
import type { ClusterAccess } from "../../kube/kubeconfig.ts";
import { Store } from "../../kube/store.ts";
import { Transport } from "../../kube/transport.ts";
import { Watcher } from "../../kube/watcher.ts";
import { groupBy, nonEmpty } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import type { Logger } from "../../util/log.ts";
import { EXPORT_ROLE, publicationOf } from "./publications.ts";

/** The end of a watch is the only proof that a quiet cluster is there. */
const WATCH_SECONDS = 5;
/** A single broken watch is no outage. */
const FAILURES_IN_AN_OUTAGE = 2;
const RENEWAL_MS = 3_600_000;

interface Contact {
  isListed: boolean;
  failures: number;
  error?: unknown;
}

/** What this cluster tells another about itself. */
export type Identity = Omit<Importer["spec"], "renewTime" | "imports">;

/** Follows another cluster's exports. All that it writes there is this cluster's Importer. */
export class Link {
  readonly #exports = new Store(ServiceExport);
  readonly #balancers = new Store(LoadBalancer);
  readonly #importers = new Store(Importer);
  readonly #importer: { name: string; identity: Identity };
  readonly #contacts: Contact[] = [];
  readonly #closed = new AbortController();
  readonly #client: Client;
  readonly #log: Logger;
  readonly #wake: () => void;

  constructor(access: ClusterAccess, identity: Identity, log: Logger, { signal, wake }: Lifetime) {
    this.#client = new Client(new Transport(access));
    this.#log = log;
    this.#importer = { name: derivedName([identity.clusterName], identity.authority), identity };
    this.#wake = wake;
    signal.addEventListener("abort", () => this.close(), { signal: this.#closed.signal });
    if (signal.aborted) this.close();
    this.#follow(this.#exports);
    this.#follow(this.#balancers, { labelSelector: `${ROLE_LABEL}=${EXPORT_ROLE}` });
    this.#follow(this.#importers, { fieldSelector: `metadata.name=${this.#importer.name}` });
  }

  close(): void {
    this.#closed.abort();
    this.#client.transport.close().catch(() => undefined);
  }

  /** Why it does not answer, while it does not. */
  get outage(): { error: unknown } | undefined {
    const failing = this.#contacts.find(({ failures }) => failures >= FAILURES_IN_AN_OUTAGE);
    return failing && { error: failing.error };
  }

  /** This cluster's, as the other has it. */
  get importer(): Importer | undefined {
    return this.#importers.items.get(this.#importer.name);
  }

  /** Creates or renews this cluster's Importer if that is due, or its imports differ. Resolves with when it next is. */
  async register(now: number, imports: string[]): Promise<number> {
    const [{ name, identity }, present] = [this.#importer, this.importer];
    const dueAt = present ? Date.parse(present.spec.renewTime) + RENEWAL_MS : 0;
    const isCurrent = sameData(present?.spec.imports ?? [], imports);
    if (isCurrent && now < dueAt && dueAt <= now + 2 * RENEWAL_MS) return dueAt;
    const spec = { ...identity, imports: nonEmpty(imports), renewTime: new Date(now).toISOString() };
    const written = present
      ? this.#client.update(Importer, { ...present, spec })
      : this.#client.create(Importer, { metadata: { name }, spec });
    await this.#importers.written(await written);
    return now + RENEWAL_MS;
  }

  /** Nothing until all has been listed. What does not fit the schema is left out, so that it holds up no other. */
  get publications(): Publication[] | undefined {
    if (!this.#contacts.every(({ isListed }) => isListed)) return undefined;
    const balancers = groupBy(this.#balancers.items.values(), (one) =>
      keyNear(one, one.metadata.labels?.[OWNER_LABEL] ?? ""),
    );
    return [...this.#exports.items.values()].flatMap(
      (exported) =>
        publication.safeParse(publicationOf(exported, balancers.get(keyOf(exported)) ?? [])).data ?? [],
    );
  }

  #follow<T extends KubeObject>(store: Store<T>, scope?: Scope): void {
    const contact: Contact = { isListed: false, failures: 0 };
    const onStep = (error?: unknown): void => {
      const isNews = !contact.isListed || contact.failures > 0 || error !== undefined;
      Object.assign(
        contact,
        error === undefined ? { isListed: true, failures: 0 } : { failures: contact.failures + 1, error },
      );
      if (isNews) this.#wake();
    };
    this.#contacts.push(contact);
    store.listen(this.#wake);
    const options = { scope, timeoutSeconds: WATCH_SECONDS, onStep };
    void new Watcher(this.#client, store, this.#log, options).run(this.#closed.signal);
  }
}
