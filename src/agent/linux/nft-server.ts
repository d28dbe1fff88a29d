// The process that runs the agent's nft scripts, in whichever namespace.
// It is apart from the agent because libnftables blocks while it works, and aborts on rules that it cannot read.

import koffi from "koffi";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../util/errors.ts";
import { Netns } from "./netns.ts";

export interface NftRequest {
  netns?: string;
  script: string;
  isDryRun: boolean;
}

export type NftReply = { output: string } | { error: string };

const NFT_CTX_OUTPUT_TERSE = 1 << 11;

type Context = bigint;

interface Library {
  create(flags: number): Context;
  free(context: Context): void;
  setFlags(context: Context, flags: number): void;
  setDryRun(context: Context, isDryRun: boolean): void;
  bufferOutput(context: Context): number;
  bufferErrors(context: Context): number;
  output(context: Context): string;
  errors(context: Context): string;
  run(context: Context, script: string): number;
}

function loadLibrary(): Library {
  const library = koffi.load("libnftables.so.1");
  return {
    create: library.func("void *nft_ctx_new(uint)"),
    free: library.func("void nft_ctx_free(void *)"),
    setFlags: library.func("void nft_ctx_output_set_flags(void *, uint)"),
    setDryRun: library.func("void nft_ctx_set_dry_run(void *, bool)"),
    bufferOutput: library.func("int nft_ctx_buffer_output(void *)"),
    bufferErrors: library.func("int nft_ctx_buffer_error(void *)"),
    output: library.func("str nft_ctx_get_output_buffer(void *)"),
    errors: library.func("str nft_ctx_get_error_buffer(void *)"),
    run: library.func("int nft_run_cmd_from_buffer(void *, str)"),
  };
}

let nft: Library | undefined;

/** Closing a context waits for the kernel to free what it has deleted, about 10 ms. A moment later it costs nothing. */
const used = new LRUCache<Context, Context>({
  max: 16,
  ttl: 100,
  ttlAutopurge: true,
  dispose: (context) => nft?.free(context),
});

function run({ netns, script, isDryRun }: NftRequest): NftReply {
  const library = (nft ??= loadLibrary());
  // A context's socket is opened here, and some releases open more while they run.
  return new Netns(netns).enter(() => {
    const context = library.create(0);
    used.set(context, context);
    library.setFlags(context, NFT_CTX_OUTPUT_TERSE);
    library.setDryRun(context, isDryRun);
    library.bufferOutput(context);
    library.bufferErrors(context);
    return library.run(context, script) === 0
      ? { output: library.output(context) }
      : { error: library.errors(context).trim() };
  });
}

process.on("message", (request: NftRequest) => {
  try {
    process.send?.(run(request));
  } catch (error) {
    process.send?.({ error: messageOf(error) } satisfies NftReply);
  }
});
// The agent ends it by closing the channel, once its last scripts have run.
process.on("disconnect", () => process.exit());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => undefined);
