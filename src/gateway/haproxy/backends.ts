import { digest } from "../../util/hash.ts";
import type { Route, Routing, Rule, Share } from "../model.ts";
import { authLines } from "./auth.ts";
import { handlingLines, type Origin } from "./handling.ts";
import { type Limiter, limiterFor } from "./limits.ts";
import type { Files } from "./words.ts";

const CLOSED = ["http-request return status 503"];
const UNLIMITED: Limiter = { tables: [], beforeAuth: [], afterAuth: [] };

/** A backend section, less its servers. */
export interface Section {
  name: string;
  lines: string[];
  /** The model's backend that its servers come from. */
  backend?: string;
  isH2c?: boolean;
}

/** HAProxy chooses a backend only once, so each holds a rule's policies and filters too. Equal ones are shared. */
export class Backends {
  readonly #sections = new Map<string, Section>();
  readonly #auth: Map<string, string[] | undefined>;
  readonly #limiters: Map<string, Limiter | undefined>;

  constructor({ auth, rateLimits }: Routing, files: Files) {
    this.#auth = new Map(auth.map(({ key, terms }) => [key, terms && authLines(terms, files)]));
    this.#limiters = new Map(rateLimits.map(({ key, terms }) => [key, terms && limiterFor(key, terms)]));
  }

  get sections(): Section[] {
    return [...this.#sections.values()];
  }

  get tables(): string[] {
    return [...this.#limiters.values()].flatMap((limiter) => limiter?.tables ?? []);
  }

  nameFor(route: Route, rule: Rule, share: Share, origin: Origin): string {
    const auth = route.auth === undefined ? [] : this.#auth.get(route.auth);
    const limiter = route.rateLimit === undefined ? UNLIMITED : this.#limiters.get(route.rateLimit);
    if (!auth || !limiter) return this.#add({ lines: CLOSED });
    const lines = [
      ...limiter.beforeAuth,
      ...auth,
      ...limiter.afterAuth,
      ...handlingLines(rule, share, origin),
    ];
    return this.#add(rule.redirect ? { lines } : { lines, backend: share.backend, isH2c: share.isH2c });
  }

  #add(content: Omit<Section, "name">): string {
    const name = `b${digest(content)}`;
    this.#sections.set(name, { name, ...content });
    return name;
  }
}
