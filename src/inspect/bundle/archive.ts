import { writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { messageOf, UserError } from "../../util/errors.ts";
import { toText } from "../output.ts";
import type { Contents } from "./contents.ts";

const FOLDER = "netloom-bundle";
const OWNER_ONLY = 0o600;

/** Fails if anything has that name, even a link that leads nowhere. */
export async function writeArchive(file: string, { files, gaps }: Contents): Promise<void> {
  const missing = toText(
    gaps.map(({ what, why }) => [`${what}: ${why}`]),
    false,
  );
  const tar = pack();
  for (const [path, bytes] of new Map(files).set("missing.txt", Buffer.from(missing)))
    tar.entry({ name: `${FOLDER}/${path}`, mode: OWNER_ONLY }, bytes);
  tar.finalize();
  const archive = gzipSync(await buffer(tar));
  await writeFile(file, archive, { flag: "wx", mode: OWNER_ONLY }).catch((error: unknown) => {
    throw new UserError(`cannot write ${file}: ${messageOf(error)}`);
  });
}
