import { keyOf } from "../../../api/object.ts";
import type { Package } from "../../../api/package.ts";
import type { Runtime } from "../../../controller/runtime.ts";
import { Writer } from "../../../controller/writer.ts";
import { isRace } from "../../../kube/errors.ts";
import { sameData } from "../../../util/json.ts";
import { type Pin, pinEntry, readPin } from "../wire.ts";
import type { RuntimeKinds } from "./objects.ts";

/** Replaces a Package's pin, unless another replica has done so first. Gives the one that stands. */
export type Propose = (wanted: Package, pin: Pin, replaced: Pin | undefined) => Promise<Pin | undefined>;

/** An install outlasts a pass, so this writes from outside one. */
export function proposer({ client, cache }: Runtime, { Part, sharedKey }: RuntimeKinds): Propose {
  const [writer, store] = [new Writer(client, cache), cache.store(Part)];
  return async (wanted, pin, replaced) => {
    for (;;) {
      const shared = store.items.get(sharedKey);
      const standing = readPin(shared, pinEntry(wanted));
      if (!shared || !sameData(standing, replaced)) return standing;
      try {
        const metadata = { resourceVersion: shared.metadata.resourceVersion };
        await writer.patch(Part, shared, { metadata, data: { [pinEntry(wanted)]: JSON.stringify(pin) } });
        return pin;
      } catch (error) {
        const live = isRace(error) && (await writer.fetch(Part, keyOf(shared)));
        if (!live) throw error;
        await store.written(live);
      }
    }
  };
}
