import { stringify } from "yaml";
import { type Kind, type KubeObject, type ObjectRef, refKey, type Scope } from "../../api/object.ts";
import { counted } from "../../util/text.ts";
import type { ClusterReader } from "../reader.ts";
import type { Contents } from "./contents.ts";
import { type Shape, shaped } from "./shapes.ts";

/** Writes a file for each kind, and remembers which objects it took. */
export class Lister {
  readonly #reader: ClusterReader;
  readonly #contents: Contents;
  readonly #folder: string;
  readonly #scope: Scope;
  readonly #taken = new Set<string>();

  constructor(reader: ClusterReader, contents: Contents, folder: string, scope: Scope) {
    this.#reader = reader;
    this.#contents = contents;
    this.#folder = folder;
    this.#scope = scope;
  }

  has(kind: string, ref: ObjectRef): boolean {
    return this.#taken.has(`${kind} ${refKey(ref)}`);
  }

  /** `select` gives what to take of an object, if anything. Resolves with whether the kind could be listed. */
  async list<T extends KubeObject>(
    kind: Kind<T>,
    shape: Shape,
    select = (object: T): T | false => object,
  ): Promise<boolean> {
    const path = `${this.#folder}/${[kind.plural, kind.group].filter(Boolean).join(".")}.yaml`;
    let isListed = false;
    await this.#contents.collect(path, async () => {
      const documents: string[] = [];
      let [room, leftOut] = [this.#contents.room, 0];
      // An Event does not have the labels of its object.
      const scope = kind.name === "Event" ? { namespace: this.#scope.namespace } : this.#scope;
      await this.#reader.forEach(kind, scope, (found) => {
        const object = select(found);
        if (!object) return;
        this.#taken.add(`${kind.name} ${refKey(object.metadata)}`);
        const text = room > 0 ? `---\n${stringify(shaped(object, shape), { lineWidth: 0 })}` : "-";
        room -= Buffer.byteLength(text);
        if (room >= 0) documents.push(text);
        else leftOut++;
      });
      if (leftOut > 0) this.#contents.lack(path, `${counted(leftOut, "object")} left out, at the size limit`);
      isListed = true;
      return documents.join("");
    });
    return isListed;
  }
}
