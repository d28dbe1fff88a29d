import type { Job } from "../../aws/account/job.ts";
import { latticeGroupOf } from "../../aws/account/lattice-describe.ts";
import type { Resource } from "../../aws/account/resources.ts";
import type { Rota } from "../../aws/account/rota.ts";
import type { Site } from "../../aws/network/site.ts";
import { eachOf } from "../../aws/provisioner.ts";
import type { Context } from "../../controller/context.ts";
import { type Verdict, waiting } from "../../controller/verdict.ts";
import { board } from "../../kube/board.ts";
import type { ItemOf } from "../../kube/reader.ts";
import { getOrCreate } from "../../util/collections.ts";
import { counted } from "../../util/text.ts";
import { type Pool, poolKey } from "../plan/pools.ts";
import { vpcOf, whenActive } from "./common.ts";
import { nameFor, stamped } from "./names.ts";
import { healthCheckOf, Roster } from "./roster.ts";
import { type TARGET_READS, targetsOf } from "./targets.ts";

/** What Lattice says of each target that a readiness gate waits for, by `healthKey`. */
export const targetHealth = board<string>("Lattice target health");
export const healthKey = (pool: string, ip: string): string => `${pool} ${ip}`;

/** Each target has a port of its own. */
const NOMINAL_PORT = 80;

type Ctx = Context<Resource | Site | ItemOf<typeof TARGET_READS>, never>;
type Group = Resource<"latticeGroup">;

const roleOf = (id: string, vpcId: string): string => `${id} ${vpcId}`;

export function findGroup(ctx: Ctx, job: Job, { id, place }: Pick<Pool, "id" | "place">): Group | undefined {
  const role = roleOf(id, vpcOf(ctx, place));
  return job.owned("latticeGroup").find((group) => group.role === role);
}

export async function ensureGroup(
  ctx: Ctx,
  job: Job,
  pool: Pick<Pool, "id" | "place" | "healthPath">,
): Promise<Group> {
  const vpcIdentifier = vpcOf(ctx, pool.place);
  const role = roleOf(pool.id, vpcIdentifier);
  const create = (): Promise<Group> =>
    job.create("latticeGroup", role, async (stamp) => {
      const config = {
        vpcIdentifier,
        protocol: "HTTP",
        port: NOMINAL_PORT,
        healthCheck: healthCheckOf(pool.healthPath),
      } as const;
      const parameters = { name: nameFor(job, role), type: "IP", config } as const;
      return latticeGroupOf(stamp.marks, await job.lattice.createTargetGroup(stamped(stamp, parameters)));
    });
  return whenActive(job, findGroup(ctx, job, pool) ?? (await create()));
}

/** The target groups of one route or export. */
export class Groups {
  /** Why some endpoints are no targets. */
  strays?: Verdict;
  readonly #rota: Rota;
  readonly #rosters = new Map<string, Roster>();

  constructor(rota: Rota) {
    this.#rota = rota;
  }

  /** Gives each pool its group and its targets. One that fails holds up no other. */
  async keep(ctx: Ctx, job: Job, pools: readonly Pool[]): Promise<void> {
    const health: [string, string][] = [];
    const kept = new Set<string>();
    this.strays = undefined;
    const keepOne = async (pool: Pool): Promise<void> => {
      const { id } = await ensureGroup(ctx, job, pool);
      const roster = getOrCreate(this.#rosters, id, () => new Roster(id, this.#rota));
      const { targets, strays } = targetsOf(ctx, pool);
      kept.add(id);
      if (strays > 0) this.strays ??= whyStray(pool, strays);
      await roster.keep(job, targets, pool.healthPath).finally(() => {
        for (const target of targets.filter(({ isAwaited }) => isAwaited))
          health.push([
            healthKey(poolKey(job.owner, pool), target.id),
            roster.statusOf(target) ?? "UNREGISTERED",
          ]);
      });
      ctx.wakeAt(roster.dueAt);
    };
    await eachOf(pools.map((pool) => () => keepOne(pool))).finally(() => {
      for (const id of this.#rosters.keys()) if (!kept.has(id)) this.#rosters.delete(id);
      ctx.post(targetHealth, health);
    });
  }
}

function whyStray({ service, place }: Pool, count: number): Verdict {
  const what =
    "network" in place
      ? "an interface of its Network"
      : "a Pod of its namespace that has an address of its own in the VPC";
  return waiting(
    "BackendUnreachable",
    `Service ${service} has ${counted(count, "endpoint")} left out, since a target must be ${what}`,
  );
}
