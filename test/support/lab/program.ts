import { spawn } from "node:child_process";
import { enter } from "../../../src/lab/sandbox.ts";

/** A script that runs in the sandbox, and takes commands through `serveCommands`. */
export class Program {
  #child;
  #waiting = new Map();
  #serial = 0;

  constructor(sandbox, netns, args) {
    const options = { env: sandbox.env, stdio: ["ignore", "inherit", "inherit", "ipc"] };
    this.#child = spawn(...enter(sandbox.handle, netns, [process.execPath, ...args]), options);
    this.#child.on("message", ({ id, result, error }) => {
      this.#waiting.get(id)(result, error);
      this.#waiting.delete(id);
    });
  }

  do(command, ...args) {
    const id = this.#serial++;
    this.#child.send({ id, command, args });
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, (result, error) => (error ? reject(new Error(error)) : resolve(result)));
    });
  }

  close() {
    this.#child.kill();
  }
}
