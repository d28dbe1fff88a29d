import { LRUCache } from "lru-cache";
import type { Published } from "../../kube/view.ts";
import { sameData } from "../../util/json.ts";
import type { Timing } from "../timing.ts";
import { type Resource, type ResourceType, resourceKey } from "./resources.ts";

interface Entry {
  resource: Resource;
  /** When we last made or changed it. */
  writtenAt: number;
  /** No listing has shown it yet, and until then that is no news. */
  hiddenUntil: number;
  /** The last listing lacked it. */
  isMissed: boolean;
}

const NEVER = Number.NEGATIVE_INFINITY;

/**
 * One class's resources. EC2's listings lag behind its writes, so our writes show at once,
 * and a listing overrules one only when it has had time to catch up.
 */
export class Mirror {
  readonly #external: Pick<Published<Resource>, "publish">;
  readonly #timing: Pick<Timing, "settleMs" | "hiddenMs">;
  readonly #entries = new Map<string, Entry>();
  /** Until when a listing that has the resource is not believed, by ID. */
  readonly #gone = new LRUCache<string, number>({ max: 20_000 });

  constructor(external: Pick<Published<Resource>, "publish">, timing: Pick<Timing, "settleMs" | "hiddenMs">) {
    this.#external = external;
    this.#timing = timing;
  }

  created(resource: Resource, now: number): void {
    const isListed = this.#entries.has(resourceKey(resource));
    if (!isListed)
      this.#set({ resource, writtenAt: now, hiddenUntil: now + this.#timing.hiddenMs, isMissed: false });
  }

  changed(resource: Resource, now: number): void {
    const entry = this.#entries.get(resourceKey(resource));
    if (entry) this.#set({ ...entry, resource, writtenAt: now });
  }

  deleted(resource: Resource, now: number): void {
    this.#drop(resource, now + this.#timing.hiddenMs);
  }

  /** We deleted it, or saw it go. */
  isGone(id: string): boolean {
    return this.#gone.has(id);
  }

  /** It is so new that NotFound says nothing. */
  mayBeHidden(resource: Resource, now: number): boolean {
    return now < (this.#entries.get(resourceKey(resource))?.hiddenUntil ?? NEVER);
  }

  /** Applies a whole listing of a type. Says whether that type should be listed again soon. */
  absorb(type: ResourceType, listing: readonly Resource[], begunAt: number): boolean {
    const listed = new Map(listing.map((resource) => [resourceKey(resource), resource]));
    const isFresh = (entry: Entry): boolean => begunAt >= entry.writtenAt + this.#timing.settleMs;
    let isUnsettled = false;

    for (const [key, entry] of this.#entries) {
      if (entry.resource.type !== type || listed.has(key)) continue;
      const isDue = isFresh(entry) && begunAt >= entry.hiddenUntil;
      // One listing may come from a replica that lags, so it takes two.
      if (isDue && entry.isMissed) this.#drop(entry.resource, NEVER);
      else {
        entry.isMissed = isDue;
        isUnsettled = true;
      }
    }

    for (const [key, found] of listed) {
      if (begunAt < (this.#gone.get(found.id) ?? NEVER)) continue;
      const entry = this.#entries.get(key);
      const isBehind = entry !== undefined && !isFresh(entry) && !sameData(entry.resource, found);
      const resource = isBehind ? entry.resource : found;
      this.#gone.delete(found.id);
      this.#set({ resource, writtenAt: entry?.writtenAt ?? NEVER, hiddenUntil: NEVER, isMissed: false });
      isUnsettled ||= isBehind || found.isBusy === true;
    }
    return isUnsettled;
  }

  #set(entry: Entry): void {
    this.#entries.set(resourceKey(entry.resource), entry);
    this.#external.publish(resourceKey(entry.resource), entry.resource);
  }

  #drop(resource: Resource, disbelievedUntil: number): void {
    this.#entries.delete(resourceKey(resource));
    this.#gone.set(resource.id, disbelievedUntil);
    this.#external.publish(resourceKey(resource), undefined);
  }
}
