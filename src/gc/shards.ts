import { AddressBlock } from "../api/address-block.ts";
import { LoadBalancer } from "../api/load-balancer.ts";
import type { Member } from "../api/member.ts";
import { NATGateway } from "../api/nat-gateway.ts";
import { NATTable } from "../api/nat-table.ts";
import { NetworkInterface } from "../api/network-interface.ts";
import type { Kind } from "../api/object.ts";
import type { Context } from "../controller/context.ts";
import type { Controller } from "../controller/controller.ts";
import { isProtected, type Shard, saveShard } from "../controller/ledger/protection.ts";
import { logBlockChanges } from "../network/nat/journal.ts";
import { collector, type GcOptions } from "./collector.ts";

/** Deletions come in bursts, and a short debounce turns each burst into one write. */
const DEBOUNCE_MS = 100;

const ADDRESS_HOLDERS: Kind<Member>[] = [NetworkInterface, LoadBalancer];

/** Releases private addresses whose holder is gone. */
export function addressBlockCollector(options: GcOptions): Controller {
  return collector(AddressBlock, options, {
    name: "address-block-gc",
    holderKinds: ADDRESS_HOLDERS,
    uidsIn: (block) => block.spec.holders.map(({ uid }) => uid),
    debounceMs: DEBOUNCE_MS,
    async collect(block, ctx, findGone) {
      const inquiries = ADDRESS_HOLDERS.map((kind) => {
        const holders = block.spec.holders.filter((holder) => holder.kind === kind.name);
        return findGone(kind, { ...inNetworkOf(block), holders });
      });
      await removeHolders(ctx, AddressBlock, block, (await Promise.all(inquiries)).flat());
    },
  });
}

/** Releases port blocks whose interface or gateway is gone. */
export function natTableCollector(options: GcOptions): Controller {
  return collector(NATTable, options, {
    name: "nat-table-gc",
    holderKinds: [NetworkInterface, NATGateway],
    uidsIn: ({ spec }) => [spec.natGatewayRef.uid, ...spec.holders.map(({ uid }) => uid)],
    debounceMs: DEBOUNCE_MS,
    async collect(table, ctx, findGone) {
      const { natGatewayRef, holders } = table.spec;
      const [goneGateways, goneInterfaces] = await Promise.all([
        findGone(NATGateway, { namespace: table.metadata.namespace, holders: [natGatewayRef] }),
        findGone(NetworkInterface, { ...inNetworkOf(table), holders }),
      ]);
      const gone = goneGateways.length > 0 ? holders : goneInterfaces;
      await removeHolders(ctx, NATTable, table, gone);
      logBlockChanges(ctx.log, table.spec, gone, []);
    },
  });
}

/** A namesake in another Network inherits nothing. */
function inNetworkOf({ metadata, spec }: Member): {
  namespace: string | undefined;
  isSuccessor: (live: Member) => boolean;
} {
  return {
    namespace: metadata.namespace,
    isSuccessor: (live) => live.spec.networkRef.name === spec.networkRef.name,
  };
}

/** Also finishes a removal that was cut short, and puts back a finalizer that was taken off. */
async function removeHolders<T extends Shard>(
  ctx: Context<never, T>,
  kind: Kind<T>,
  shard: T,
  gone: readonly unknown[],
): Promise<void> {
  const holders = shard.spec.holders.filter((holder) => !gone.includes(holder));
  if (gone.length === 0 && holders.length > 0 && isProtected(shard)) return;
  await saveShard(ctx, kind, { ...shard, spec: { ...shard.spec, holders } });
}
