import { z } from "zod";
import type { Kind } from "../api/object.ts";
import { pause } from "../util/async.ts";
import { getOrCreate, groupBy } from "../util/collections.ts";
import type { Logger } from "../util/log.ts";
import { groupPath } from "./client.ts";
import { ApiError } from "./errors.ts";
import type { Transport } from "./transport.ts";

const LOOK_AGAIN_MS = 3000;

const resourceList = z.object({ resources: z.array(z.object({ name: z.string() })) });

/** Those of the kinds that the API server does not have. */
export async function unserved(transport: Transport, kinds: readonly Kind[]): Promise<Kind[]> {
  const missing: Kind[] = [];
  for (const [path, members] of groupBy(kinds, groupPath)) {
    const served = await servedResources(transport, path);
    missing.push(...members.filter(({ plural }) => !served.includes(plural)));
  }
  return missing;
}

async function servedResources(transport: Transport, path: string): Promise<string[]> {
  try {
    const { resources } = resourceList.parse(await transport.request({ method: "GET", path }));
    return resources.map(({ name }) => name);
  } catch (error) {
    if (error instanceof ApiError && error.code === 404) return [];
    throw error;
  }
}

interface Vigil {
  isMissed: Promise<void>;
  isOver: Promise<void>;
}

/** Waits for CRDs. All who wait for one list share its requests, and so get the same answers. */
export class Discovery {
  readonly #transport: Transport;
  readonly #log: Logger;
  readonly #vigils = new Map<readonly Kind[], Vigil>();

  constructor(transport: Transport, log: Logger) {
    this.#log = log;
    this.#transport = transport;
  }

  /** Resolves once they are served, or the signal aborts. `onMissing` runs if the server first says that they are not. */
  async whenServed(kinds: readonly Kind[], signal: AbortSignal, onMissing: () => void): Promise<void> {
    const { isMissed, isOver } = getOrCreate(this.#vigils, kinds, () => this.#keepVigil(kinds, signal));
    await Promise.race([isOver, isMissed.then(onMissing)]);
    await isOver;
  }

  /** False also if the server does not say. */
  isServed(kind: Kind): Promise<boolean> {
    return unserved(this.#transport, [kind]).then(
      (missing) => missing.length === 0,
      () => false,
    );
  }

  #keepVigil(kinds: readonly Kind[], signal: AbortSignal): Vigil {
    let miss: ((missing: Kind[]) => void) | undefined;
    const isMissed = new Promise<Kind[]>((resolve) => (miss = resolve)).then((missing) => {
      const crds = missing.map(({ plural, group }) => `${plural}.${group}`);
      this.#log.info({ crds }, "these CRDs are not installed, so their controllers wait");
    });
    const poll = async (): Promise<void> => {
      while (!signal.aborted) {
        // An error is never absence.
        const missing = await unserved(this.#transport, kinds).catch(() => undefined);
        if (missing?.length === 0) return;
        if (missing) miss?.(missing);
        await pause(missing ? LOOK_AGAIN_MS : LOOK_AGAIN_MS / 10, signal);
      }
    };
    return { isMissed, isOver: poll() };
  }
}
