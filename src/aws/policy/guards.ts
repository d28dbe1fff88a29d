import type { ConditionResult } from "../../controller/condition-result.ts";
import { view } from "../../kube/view.ts";
import type { Profile } from "../interface/members.ts";

/** The security groups of one profile. */
export interface Guard {
  /** Those for its interfaces, sorted: its own, or else the closed one. Absent if not even that is there. */
  groupIds?: string[];
  /** While its own groups are not ready, an ENI that has only these keeps them. */
  tolerated?: string[];
  /** The generation of each policy that the groups have in force, by UID. */
  generations: Record<string, number | undefined>;
  /** Why the groups fall short of the policies. */
  result?: ConditionResult;
  isNarrowed?: boolean;
}

export const guards = view<Guard>("AWS guards");

export function guardKey(networkKey: string, { id }: Pick<Profile, "id">): string {
  return `${networkKey} ${id}`;
}

/** All of a guard that its interfaces depend on. */
type Demands = Pick<Guard, "groupIds" | "tolerated" | "result">;

export const demandsOf = ({ groupIds, tolerated, result }: Guard): Demands => ({
  groupIds,
  tolerated,
  result,
});

/** The groups for an ENI that has these now. */
export function groupsFor(guard: Demands | undefined, present: string[]): string[] | undefined {
  return present.every((id) => guard?.tolerated?.includes(id)) ? present : guard?.groupIds;
}
