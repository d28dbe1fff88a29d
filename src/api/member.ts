import { shared } from "../util/intern.ts";
import { type KubeObject, keyNear, type Named } from "./object.ts";

/** An object that is in a Network. */
export interface Member extends KubeObject {
  spec: { networkRef: { name: string } };
}

export function networkKeyOf(member: Named & Pick<Member, "spec">): string {
  return shared(keyNear(member, member.spec.networkRef.name));
}
