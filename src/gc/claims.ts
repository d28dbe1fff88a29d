import { IP } from "../api/ip.ts";
import { IPAddress } from "../api/ip-address.ts";
import { Network } from "../api/network.ts";
import { NetworkID } from "../api/network-id.ts";
import { Node } from "../api/node.ts";
import { NodeIndex } from "../api/node-index.ts";
import type { Kind } from "../api/object.ts";
import { isTerminating, refKey } from "../api/object.ts";
import type { Controller } from "../controller/controller.ts";
import { type Claim, holderKey } from "../controller/ledger/claims.ts";
import { release } from "../controller/ledger/protection.ts";
import { type Archiving, archiveClaim } from "../network/history/writes.ts";
import { isRetained } from "../network/public-ip/claims.ts";
import { collector, type GcOptions } from "./collector.ts";

/** Releases public addresses whose IP is gone, unless they are to be retained. */
export function ipAddressCollector(options: GcOptions): Controller {
  return claimCollector("ip-address-gc", IPAddress, IP, options, {
    // A user may take a retained address just as its IP goes. Deleting the claim by hand must not cut that user off.
    stays: (claim) => isRetained(claim) || (isTerminating(claim) && claim.spec.usedBy !== undefined),
    canBeInherited: ({ spec: { released, transferTo, claimRef } }) =>
      !released && refKey(transferTo ?? claimRef) === refKey(claimRef),
    beforeRelease: archiveClaim,
  });
}

/** Releases IDs whose Network is gone. */
export function networkIdCollector(options: GcOptions): Controller {
  return claimCollector("network-id-gc", NetworkID, Network, options);
}

/** Releases indexes whose Node is gone. */
export function nodeIndexCollector(options: GcOptions): Controller {
  return claimCollector("node-index-gc", NodeIndex, Node, options);
}

interface Exceptions<C> {
  /** It is kept without a holder. */
  stays?: (claim: C) => boolean;
  /** Whether it can pass to a new holder of the same name. */
  canBeInherited?: (claim: C) => boolean;
  beforeRelease?: (ctx: Archiving<never>, claim: C) => Promise<void>;
}

function claimCollector<C extends Claim>(
  name: string,
  ledger: Kind<C>,
  holderKind: Kind,
  options: GcOptions,
  { stays = () => false, canBeInherited = () => true, beforeRelease }: Exceptions<C> = {},
): Controller {
  return collector(ledger, options, {
    name,
    holderKinds: [holderKind],
    uidsIn: (claim) => [claim.spec.claimRef.uid],
    async collect(claim, ctx, findGone) {
      const { claimRef } = claim.spec;
      // Nothing can be known about a holder of some other kind, so its claim stays.
      if (holderKey(claim, holderKind) === undefined || stays(claim)) return;

      const gone = await findGone(holderKind, {
        namespace: claimRef.namespace,
        holders: [claimRef],
        isSuccessor: ({ metadata }) => metadata.uid === claimRef.uid || canBeInherited(claim),
      });
      if (gone.length === 0) return;
      await beforeRelease?.(ctx, claim);
      await release(ctx, ledger, claim);
      ctx.log.info({ holder: refKey(claimRef) }, `collected ${ledger.name}`);
    },
  });
}
