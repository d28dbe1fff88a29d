import { getOrCreate } from "../../../src/util/collections.ts";

const NEVER = Number.POSITIVE_INFINITY;

/** The versions of each key, and the outages, since everything was last in force. */
export class Timeline {
  #versions = new Map();
  #outages = [];

  /** Call it before the write is sent. The caller fills in when it was stored, and when its status said it was in force. */
  begin(key, value, sentAt = Date.now()) {
    const version = { value, sentAt, storedAt: NEVER, confirmedAt: NEVER };
    getOrCreate(this.#versions, key, () => []).push(version);
    return version;
  }

  latest(key) {
    return this.#versions.get(key)?.at(-1);
  }

  get latestVersions() {
    return [...this.#versions.values()].map((versions) => versions.at(-1));
  }

  /** Those sent by `until`, from the last one that `hasReplaced` those before it. */
  versions(key, until, hasReplaced = () => false) {
    const sent = this.#versions.get(key).filter(({ sentAt }) => sentAt <= until);
    return sent.slice(Math.max(sent.findLastIndex(hasReplaced), 0));
  }

  get writes() {
    return [...this.#versions]
      .flatMap(([key, versions]) => versions.map((version) => ({ key, ...version })))
      .sort((a, b) => a.sentAt - b.sentAt);
  }

  /** A node or the proxy is out from now until everything has settled. */
  takeOut(what, at = Date.now()) {
    this.#outages.push({ what, at });
  }

  wasOut(until) {
    return this.#outages.filter(({ at }) => at <= until).map(({ what }) => what);
  }

  /** What is left once the latest version of everything is in force. */
  settled() {
    const timeline = new Timeline();
    for (const [key, versions] of this.#versions) {
      const { value, object } = versions.at(-1);
      Object.assign(timeline.begin(key, value, 0), { object, storedAt: 0, confirmedAt: 0 });
    }
    return timeline;
  }
}
