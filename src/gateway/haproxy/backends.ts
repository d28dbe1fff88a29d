import { digest } from "../../util/hash.ts";
import type { Route, Routing, Rule, Share } from "../model.ts";
import { Guards } from "./guards.ts";
import { handlingLines, type Origin } from "./handling.ts";
import type { Files } from "./syntax.ts";

const CLOSED = ["http-request return status 503"];

/** A backend section, less its servers. */
export interface Section {
  name: string;
  lines: string[];
  /** The model's backend that its servers come from. */
  backend?: string;
  isH2c?: boolean;
  serverOptions?: string;
}

/** HAProxy chooses a backend only once, so each holds a rule's policies and filters too. Equal ones are shared. */
export class Backends {
  readonly #sections = new Map<string, Section>();
  readonly #guards: Guards;

  constructor(routing: Routing, files: Files) {
    this.#guards = new Guards(routing, files);
  }

  get sections(): Section[] {
    return [...this.#sections.values()];
  }

  nameFor(route: Route, rule: Rule, share: Share, origin: Origin): string {
    const guards = route.isClosed ? [] : this.#guards.linesFor(route);
    if (!guards) return this.#add({ lines: CLOSED });
    const lines = [...guards, ...handlingLines(rule, share, origin)];
    return this.#add(rule.redirect ? { lines } : { lines, backend: share.backend, isH2c: share.isH2c });
  }

  #add(content: Omit<Section, "name">): string {
    const name = `b${digest(content)}`;
    this.#sections.set(name, { name, ...content });
    return name;
  }
}
