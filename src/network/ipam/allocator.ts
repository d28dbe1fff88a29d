import { AddressBlock, type AddressHolder } from "../../api/address-block.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { Network } from "../../api/network.ts";
import { NetworkID } from "../../api/network-id.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { type Kind, keyOf, siblingKey } from "../../api/object.ts";
import type { Context } from "../../controller/context.ts";
import { controller } from "../../controller/controller.ts";
import { type Fenceable, fenceHolder, toFence } from "../../controller/ledger/fence.ts";
import { LEDGER_FINALIZER, saveShard } from "../../controller/ledger/protection.ts";
import { index } from "../../kube/collection.ts";
import { inParallel } from "../../util/async.ts";
import { groupBy } from "../../util/collections.ts";
import { formatPrefix } from "../../util/ip/prefix.ts";
import { type Allocation, allocations } from "../interface/allocations.ts";
import { inNetwork } from "../members.ts";
import {
  blockNameFor,
  blockPrefixFor,
  blocksByNetwork,
  type Holding,
  holdingsIn,
  isWide,
  rivalIn,
  sameHolder,
} from "./blocks.ts";
import { Cursors } from "./cursors.ts";
import { type Demand, inherited, needsWork } from "./demand.ts";
import { layoutInLedger } from "./layout.ts";
import { planGrants } from "./plan.ts";
import { spaces } from "./spaces.ts";
import { balancerDemands } from "./views.ts";

type Ctx = Context<AddressBlock, AddressBlock>;

/** Sets one entry of a block, or removes it. */
interface Edit extends Holding {
  remove?: boolean;
}

const networkIfDue = (demand: Demand): string | undefined =>
  needsWork(demand) ? demand.requester.networkKey : undefined;
const dueInterfaces = index(allocations, ({ demand }) => networkIfDue(demand));
const dueBalancers = index(balancerDemands, networkIfDue);
const demandIn = ({ demand }: Allocation): Demand => demand;

/** Keeps a Network's AddressBlocks. All who wait are served in one pass, with one write for each block. */
export const addressAllocator = controller(Network, {
  name: "private-addresses",
  reads: [NetworkInterface, LoadBalancer, NetworkID, allocations, balancerDemands, spaces],
  writes: [AddressBlock],
  permissions: toFence(NetworkInterface, LoadBalancer),
  workers: 64,
  debounceMs: 100,
  memory: (): { cursors?: Cursors } => ({}),
  async reconcile(network, ctx, memory) {
    const demands = [
      ...ctx.list(dueInterfaces, keyOf(network), demandIn),
      ...ctx.list(dueBalancers, keyOf(network)),
    ];
    const blocks = ctx.list(blocksByNetwork, keyOf(network));
    const taken = ctx.get(spaces, keyOf(network))?.taken ?? [];
    memory.cursors ??= new Cursors(taken);

    const tentative = blocks.filter((block) => block.spec.tentative);
    if (tentative.length > 0) return settleWidePrefixes(ctx, network, tentative);

    const now = new Date(ctx.now).toISOString();
    // The cursors move only with a plan that is written, so that a lost race skips no address.
    const cursors = memory.cursors.copy();
    const layout = layoutInLedger(ctx, network);
    const grants = planGrants(demands, { network, layout, blocks, taken, cursors, now });
    const outdated = demands.filter((demand) => corrections(demand).length > 0).slice(0, MAX_CORRECTIONS);
    await Promise.all([
      confirmHolders(ctx, NetworkInterface, outdated, blocks),
      confirmHolders(ctx, LoadBalancer, outdated, blocks),
    ]);
    await writeEdits(ctx, network, blocks, [...outdated.flatMap(corrections), ...grants]);
    memory.cursors = cursors;
  },
});

/** Each costs a read, and newcomers wait for the pass to end. */
const MAX_CORRECTIONS = 128;

/** Throws unless the holders of this kind are as the demands say, and fences those that give something up. */
async function confirmHolders<T extends Fenceable>(
  ctx: Context<T, never>,
  kind: Kind<T>,
  outdated: readonly Demand[],
  blocks: readonly AddressBlock[],
): Promise<void> {
  const holders = outdated
    .filter(({ requester }) => requester.kind === kind.name)
    .map(({ requester, surplus }) => {
      const key = siblingKey(requester.networkKey, requester.name);
      const records = blocks.filter((block) => surplus.some((claim) => claim.block === keyOf(block)));
      return { key, holder: ctx.getForWrite(kind, key), records };
    });
  if (holders.length === 0) return;
  // The demands are a view of these holders.
  await ctx.confirm((read) => holders.map(({ key }) => read.get(kind, key)));
  await inParallel(holders, async ({ holder, records }) => holder && fenceHolder(ctx, kind, holder, records));
}

function corrections(demand: Demand): Edit[] {
  const { uid } = demand.requester;
  return [
    ...demand.surplus.map(({ range, holder }) => ({ range, holder, remove: true })),
    ...inherited(demand).map(({ range, holder, request }) => ({
      range,
      holder: { ...holder, uid, request },
    })),
  ];
}

function writeEdits(
  ctx: Ctx,
  network: Network,
  blocks: readonly AddressBlock[],
  edits: Edit[],
): Promise<void> {
  const { name: networkName, namespace } = network.metadata;
  // These are the versions that the plan was made on, so any change since then fails the write.
  const known = new Map(blocks.map((block) => [block.metadata.name, block]));

  return inParallel(
    groupBy(edits, ({ range }) => blockNameFor(networkName, range)),
    async ([name, group]) => {
      const block = known.get(name);
      const holders = applyEdits(block?.spec.holders ?? [], group);
      const range = group[0]?.range;
      if (!range) return;
      // A block that has been emptied, and not yet deleted, has kept nobody out of its prefix either.
      const tentative = (isWide(range) && !block?.spec.holders.length && holders.length > 0) || undefined;
      if (block)
        return saveShard(ctx, AddressBlock, { ...block, spec: { ...block.spec, tentative, holders } });

      if (holders.length === 0) return;
      const prefix = formatPrefix(blockPrefixFor(range));
      await ctx.create(AddressBlock, {
        metadata: { namespace, name, finalizers: [LEDGER_FINALIZER] },
        spec: { networkRef: { name: networkName }, prefix, tentative, holders },
      });
    },
  );
}

function applyEdits(holders: readonly AddressHolder[], edits: readonly Edit[]): AddressHolder[] {
  const isEdited = (entry: AddressHolder): boolean =>
    edits.some(({ holder }) => holder.address === entry.address && sameHolder(holder, entry));
  const written = edits.filter((edit) => !edit.remove).map((edit) => edit.holder);
  return [...holders.filter((entry) => !isEdited(entry)), ...written];
}

/** Confirms each wide prefix that nobody else has a claim under, and backs off from the others. */
async function settleWidePrefixes(
  ctx: Ctx,
  network: Network,
  tentative: readonly AddressBlock[],
): Promise<void> {
  const live = await ctx.fetchAll(AddressBlock, inNetwork(network.metadata));
  await inParallel(tentative, (block) => {
    const clear = holdingsIn(block).filter(({ range, holder }) => !rivalIn(live, range, holder));
    const spec = { ...block.spec, tentative: undefined, holders: clear.map(({ holder }) => holder) };
    return saveShard(ctx, AddressBlock, { ...block, spec });
  });
}
