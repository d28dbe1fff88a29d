import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { UserError } from "./errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface RunOptions {
  env?: Environment;
  cwd?: string;
  input?: string;
  signal?: AbortSignal;
}

/** Runs a program to its end, without a shell. Resolves with its output, or rejects with its errors. */
export function run(
  program: string,
  args: readonly string[],
  { env, cwd, input, signal }: RunOptions = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { env, cwd, signal, maxBuffer: 2 ** 28 },
      (error, stdout, stderr) => {
        if (error) reject(new UserError(`${basename(program)} failed: ${stderr.trim() || error.message}`));
        else resolve(stdout);
      },
    );
    // A program that ends without reading its input reports its own error.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

export function pathFolders(env: Environment): string[] {
  return (env.PATH ?? "").split(delimiter).filter(Boolean);
}

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
