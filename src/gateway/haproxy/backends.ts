import { rootCertificates } from "node:tls";
import { getOrCreate } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import {
  type BackendTls,
  type Destination,
  patternsIn,
  type Route,
  type Routing,
  type Rule,
  type Share,
} from "../model.ts";
import { choiceOf } from "./choice.ts";
import { corsLines } from "./cors.ts";
import { deadlineLines } from "./deadline.ts";
import { Guards } from "./guards.ts";
import { combined, handlingLines, type Origin } from "./handling.ts";
import { MIRROR_SECTION, mirrorLine } from "./mirrors.ts";
import { REFUSE_IF_EXHAUSTED } from "./patterns.ts";
import type { Files } from "./syntax.ts";
import { tracking } from "./telemetry.ts";

/** TLS to a backend that HAProxy cannot check itself, since it knows only the name that it asks for. */
export interface Tunnel extends Required<Pick<BackendTls, "hostname" | "names">> {
  /** As PEM. Absent means the public ones. */
  authorities?: string;
  clientCertificate?: string;
  isH2?: boolean;
}

/** A backend section, less its servers. */
export interface Section {
  name: string;
  lines: string[];
  /** The model's backend that its servers come from. */
  backend?: string;
  isH2c?: boolean;
  serverOptions?: string;
  tunnel?: Tunnel;
}

type Content = Omit<Section, "name">;

const answer = (status: number): string => `http-request return status ${status}`;
const isUsable = ({ backend, tls }: Destination): boolean => backend !== undefined && tls !== null;

/** HAProxy chooses a backend only once, so each holds a rule's policies and filters too. Equal ones are shared. */
export class Backends {
  hasMirrors = false;
  readonly #sections = new Map<string, Section>();
  /** The files of authorities, by their digest. */
  readonly #bundles = new Map<string | undefined, string>();
  readonly #routing: Routing;
  readonly #files: Files;
  readonly #guards: Guards;

  constructor(routing: Routing, files: Files) {
    this.#routing = routing;
    this.#files = files;
    this.#guards = new Guards(routing, files);
  }

  get sections(): Section[] {
    return [...this.#sections.values()];
  }

  forRequests(route: Route, rule: Rule, share: Share, origin: Origin): string {
    const { lines, ...servers } = this.#contentFor(route, rule, share, origin);
    return choiceOf(this.#add({ ...servers, lines: [tracking("http-request"), ...lines] }), route, rule);
  }

  forStreams(route: Route, rule: Rule, share: Share): string {
    const lines = ["mode tcp", tracking("tcp-request content")];
    const content = isUsable(share)
      ? { lines, ...this.#serversOf(share) }
      : { lines: [...lines, "tcp-request content reject"] };
    return choiceOf(this.#add(content), route, rule);
  }

  #contentFor(route: Route, rule: Rule, share: Share, origin: Origin): Content {
    const guards = route.isClosed ? [] : this.#guards.linesFor(route);
    if (!guards) return { lines: [answer(503)] };
    const { cors, redirect, mirrors = [], timeoutMs } = combined(rule, share.handling);
    const isCall = route.kind === "GRPCRoute";
    const lines = [
      ...(rule.matches.some((match) => patternsIn(match).length > 0) ? [REFUSE_IF_EXHAUSTED] : []),
      ...(cors ? corsLines(cors, this.#files) : []),
      ...guards,
      ...handlingLines(rule, share.handling, origin),
    ];
    if (redirect) return { lines };
    // A gRPC client takes 503 for UNAVAILABLE.
    if (!isUsable(share)) return { lines: [...lines, answer(isCall ? 503 : 500)] };

    for (const { numerator, denominator, ...mirror } of mirrors) {
      this.hasMirrors = true;
      const name = this.#add({ lines: MIRROR_SECTION, ...this.#serversOf(mirror) });
      lines.push(mirrorLine(name, numerator, denominator, this.#files));
    }
    if (timeoutMs !== undefined) lines.push(...deadlineLines(timeoutMs, this.#files));
    else if (isCall) lines.push("timeout server 1h");
    return { lines, ...this.#serversOf(share) };
  }

  #serversOf({ backend, isH2c, tls }: Destination): Omit<Content, "lines"> {
    if (!tls) return { backend, isH2c };
    const { hostname, names } = tls;
    const { clientCertificate } = this.#routing;
    const authorities = tls.authorities && this.#routing.authorities?.[tls.authorities];
    if (tls.authorities && !authorities) throw new Error(`the routing has no authorities for ${backend}`);
    if (names)
      return { backend, isH2c, tunnel: { hostname, names, authorities, clientCertificate, isH2: isH2c } };
    const addBundle = (): string => this.#files.add(authorities ?? rootCertificates.join("\n"), "pem");
    const options = [
      `ssl verify required ca-file ${getOrCreate(this.#bundles, tls.authorities, addBundle)}`,
      `sni str(${hostname}) verifyhost ${hostname}`,
      ...(isH2c ? ["alpn h2"] : []),
      ...(clientCertificate ? [`crt ${this.#files.add(clientCertificate, "pem")}`] : []),
    ];
    return { backend, isH2c, serverOptions: options.join(" ") };
  }

  #add(content: Content): string {
    const name = `b${digest(content)}`;
    this.#sections.set(name, { name, ...content });
    return name;
  }
}
