// Loads the SDK, which takes 100 MiB.

import type { EC2 } from "@aws-sdk/client-ec2";
import type { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { VPCLattice } from "@aws-sdk/client-vpc-lattice";
import { backoffMs, pause } from "../../util/async.ts";
import { getOrCreate } from "../../util/collections.ts";
import type { Ec2Action, ElbAction, LatticeAction, Service } from "./actions.ts";
import { limitOf, TokenBucket } from "./buckets.ts";
import { AwsError } from "./errors.ts";
import { REQUEST_LIMITS } from "./limits.ts";
import type { Credentials } from "./role.ts";

/** The clients of one region. They have only the calls that the IAM policy allows, and throw `AwsError`. */
export interface Clients {
  ec2: Pick<EC2, Uncapitalize<Ec2Action>>;
  elb: Pick<ElasticLoadBalancingV2, Uncapitalize<ElbAction>>;
  lattice: Pick<VPCLattice, Uncapitalize<LatticeAction>>;
}

export interface Call {
  service: Service;
  action: string;
  code: string;
  /** For a token, and then for AWS. */
  waitedSeconds: number;
  tookSeconds: number;
}

export interface ConnectOptions {
  /** How many times faster than AWS the other end is. */
  speed?: number;
  onCall?: (call: Call) => void;
  credentials?: Credentials;
  /** Clients of one account and region share these. */
  buckets?: Map<string, TokenBucket>;
}

const THROTTLED_TRIES = 4;
/** A longer wait for a token would hold a worker that others need, so the pass ends and comes again. */
const MAX_WAIT_MS = 5000;

const importSdks = () =>
  Promise.all([
    import("@aws-sdk/client-ec2"),
    import("@aws-sdk/client-elastic-load-balancing-v2"),
    import("@aws-sdk/client-vpc-lattice"),
  ]);
/** Kept, because even a repeated import may wait for the module loader, which a simulated clock cannot. */
let sdks: ReturnType<typeof importSdks> | undefined;

/** The endpoint, and by default the credentials, come from the SDK's usual places. */
export async function connect(
  region: string,
  { speed = 1, onCall, credentials, buckets = new Map() }: ConnectOptions = {},
): Promise<Clients> {
  const [ec2Sdk, elbSdk, latticeSdk] = await (sdks ??= importSdks());

  async function send<T>(
    service: Service,
    command: string | undefined,
    attempt: () => Promise<T>,
  ): Promise<T> {
    const action = (command ?? "").replace(/Command$/, "");
    const limit = limitOf(service, action);
    const bucket = getOrCreate(
      buckets,
      limit.bucket,
      () => new TokenBucket({ ...limit, perSecond: limit.perSecond * speed }),
    );
    for (let tries = 1; ; tries++) {
      const waitMs = bucket.take(performance.now(), MAX_WAIT_MS / speed);
      if (waitMs === undefined)
        throw new AwsError(
          service,
          action,
          Object.assign(new Error("no token is near"), { name: "Throttling" }),
        );
      if (waitMs > 0) await pause(waitMs);
      const sentAt = performance.now();
      const record = (code: string): void =>
        onCall?.({
          service,
          action,
          code,
          waitedSeconds: waitMs / 1000,
          tookSeconds: (performance.now() - sentAt) / 1000,
        });
      try {
        const reply = await attempt();
        record("OK");
        return reply;
      } catch (thrown) {
        const error = thrown instanceof AwsError ? thrown : new AwsError(service, action, thrown);
        record(error.code);
        if (error.why !== "throttled" || tries === THROTTLED_TRIES) throw error;
        bucket.empty();
        await pause(backoffMs(tries, 200, 2000) / speed);
      }
    }
  }

  const config = { region, credentials, ...REQUEST_LIMITS };
  const outermost = { step: "initialize", priority: "high" } as const;
  const ec2 = new ec2Sdk.EC2(config);
  const elb = new elbSdk.ElasticLoadBalancingV2(config);
  const lattice = new latticeSdk.VPCLattice(config);
  ec2.middlewareStack.add(
    (next, { commandName }) =>
      (args) =>
        send("ec2", commandName, () => next(args)),
    outermost,
  );
  elb.middlewareStack.add(
    (next, { commandName }) =>
      (args) =>
        send("elasticloadbalancing", commandName, () => next(args)),
    outermost,
  );
  lattice.middlewareStack.add(
    (next, { commandName }) =>
      (args) =>
        send("vpc-lattice", commandName, () => next(args)),
    outermost,
  );
  return { ec2, elb, lattice };
}

/** Every item of a paged listing. `read` gives one page, and the token of the next. */
export async function allPages<T>(
  read: (token: string | undefined) => Promise<readonly [T[] | undefined, string | undefined]>,
): Promise<T[]> {
  const all: T[] = [];
  let token: string | undefined;
  do {
    const [items = [], next] = await read(token);
    all.push(...items);
    token = next;
  } while (token);
  return all;
}

/** As `allPages`, for Lattice, whose listings all have one shape. */
export function allItems<T>(
  read: (page: { maxResults: number; nextToken?: string }) => Promise<{ items?: T[]; nextToken?: string }>,
): Promise<T[]> {
  return allPages((nextToken) =>
    read({ maxResults: 100, nextToken }).then((got) => [got.items, got.nextToken]),
  );
}
