import { ApiError } from "../../kube/errors.ts";
import { messageOf } from "../../util/errors.ts";
import { scrub } from "./scrub.ts";

export interface Gap {
  what: string;
  why: string;
}

const MEBIBYTE = 2 ** 20;
const LIMITS = { file: 8 * MEBIBYTE, total: 256 * MEBIBYTE };

/** The files of a bundle, within their limits, and what they lack. */
export class Contents {
  readonly files = new Map<string, Buffer>();
  readonly gaps: Gap[] = [];
  readonly #limits: typeof LIMITS;
  #bytes = 0;

  constructor(limits = LIMITS) {
    this.#limits = limits;
  }

  /** How many bytes the next file may have. */
  get room(): number {
    return Math.min(this.#limits.file, this.#limits.total - this.#bytes);
  }

  add(path: string, text: string): void {
    const all = Buffer.from(text);
    const kept = all.subarray(0, this.room);
    if (kept.length < all.length) this.lack(path, `cut off after ${kept.length} bytes, at the size limit`);
    this.#bytes += kept.length;
    if (kept.length > 0) this.files.set(path, Buffer.from(kept));
  }

  lack(what: string, why: string): void {
    this.gaps.push({ what, why: scrub(why) });
  }

  /** Adds the file, or else records why there is none. */
  async collect(path: string, read: () => Promise<string>): Promise<void> {
    try {
      this.add(path, await read());
    } catch (error) {
      const isUnknown = error instanceof ApiError && error.code === 404 && path.endsWith(".yaml");
      this.lack(path, isUnknown ? "the cluster does not have this kind" : messageOf(error));
    }
  }
}
