import { apiVersionOf } from "../../../src/api/object.ts";
import { groupPath } from "../../../src/kube/client.ts";
import { startCollectors } from "./collectors.ts";
import { noSuchPath, unsupported } from "./errors.ts";
import { mergePatch } from "./patch.ts";
import { Registry } from "./registry.ts";
import { customResource, FIRST_OBJECTS, RESOURCES } from "./resources.ts";
import { matcher } from "./selectors.ts";
import { atRevision, Storage } from "./storage.ts";

const PATH =
  /^(\/api\/v1|\/apis\/[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?(?:\/([^/]+))?$/;
const MERGE = "application/merge-patch+json";
const STRATEGIC = "application/strategic-merge-patch+json";

/** An API server in memory. It validates nothing and allows everything. `contract.cluster.test.ts` holds it to the real one. */
export class MemoryServer {
  storage = new Storage();
  #registry = new Registry(this.storage);
  #resources = [...RESOURCES];
  /** The rest of each list that has more pages. A continue token is an index. */
  #unfinished = [];
  stop = startCollectors(this.storage, this.#registry);

  constructor() {
    for (const [kind, body] of FIRST_OBJECTS)
      this.#registry.create(this.#find(groupPath(kind), kind.plural), undefined, body);
  }

  /** Serves another project's kind from now on. */
  install(kind) {
    this.#resources.push(customResource(kind));
  }

  respond({ method, path, query = {}, body, contentType }) {
    if (path === "/readyz") return "ok";
    if (path.endsWith("/selfsubjectaccessreviews")) return { status: { allowed: true } };
    const { group, resource, ref, subresource } = this.#route(path);
    if (!resource) return this.#discover(group);
    if (query.dryRun) throw unsupported("dry runs");

    switch (method) {
      case "GET":
        return ref.name ? this.#registry.get(resource, ref) : this.#list(resource, ref.namespace, query);
      case "POST":
        return this.#registry.create(resource, ref.namespace, body);
      case "PUT":
        return this.#registry.update(resource, ref, body, subresource);
      case "PATCH": {
        const isStrategic = contentType === STRATEGIC && !resource.isCustom;
        if (contentType !== MERGE && !isStrategic) throw unsupported(contentType);
        const patched = mergePatch(this.#registry.get(resource, ref), body, isStrategic);
        return this.#registry.update(resource, ref, patched, subresource);
      }
      default:
        return this.#registry.delete(resource, ref, body) ?? { kind: "Status", status: "Success" };
    }
  }

  /** Calls `send` with each event. Returns the function that ends the watch. */
  watch({ path, query }, send) {
    const { resource, ref } = this.#route(path);
    const matches = matcher(resource.kind, ref.namespace, query);
    if (!(query.resourceVersion > 0)) throw unsupported("a watch without a resourceVersion");
    return this.storage.follow(Number(query.resourceVersion), (change) => {
      if (change.resource !== resource) return;
      const { before, after, revision } = change;
      if (matches(after)) send({ type: matches(before) ? "MODIFIED" : "ADDED", object: after });
      else if (matches(before)) send({ type: "DELETED", object: atRevision(before, revision) });
    });
  }

  #route(path) {
    const [, group, namespace, plural, name, subresource] = PATH.exec(decodeURIComponent(path)) ?? [];
    if (!group) throw unsupported(path);
    const resource = plural && this.#find(group, plural);
    if (subresource && !(subresource === "status" && resource.hasStatus)) throw unsupported(path);
    return { group, resource, ref: { namespace, name }, subresource };
  }

  #find(group, plural) {
    const resource = this.#resources.find(({ kind }) => kind.plural === plural && groupPath(kind) === group);
    if (!resource) throw noSuchPath();
    return resource;
  }

  #discover(group) {
    const served = this.#resources.filter(({ kind }) => groupPath(kind) === group);
    if (served.length === 0) throw noSuchPath();
    return { resources: served.map(({ kind }) => ({ name: kind.plural })) };
  }

  #list(resource, namespace, query) {
    const { items, resourceVersion } = this.#unfinished[query.continue] ?? {
      items: this.storage.list(resource).filter(matcher(resource.kind, namespace, query)),
      resourceVersion: String(this.storage.revision),
    };
    const limit = Number(query.limit ?? Number.POSITIVE_INFINITY);
    const metadata = { resourceVersion };
    if (items.length > limit)
      metadata.continue = String(this.#unfinished.push({ items: items.slice(limit), resourceVersion }) - 1);
    return { apiVersion: apiVersionOf(resource.kind), metadata, items: items.slice(0, limit) };
  }
}
