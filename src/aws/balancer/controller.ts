import { IP } from "../../api/ip.ts";
import { IPAddress } from "../../api/ip-address.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { Network } from "../../api/network.ts";
import { keyOf } from "../../api/object.ts";
import type { Controller } from "../../controller/controller.ts";
import { met, pending, quiet, waiting } from "../../controller/verdict.ts";
import { backendsByBalancer, memberships } from "../../load-balancer/backends.ts";
import { inParallel } from "../../util/async.ts";
import { Inspection, Rota } from "../account/rota.ts";
import { admittedClassOf, siteOf, sites } from "../network/site.ts";
import { eachOf, provisioner } from "../provisioner.ts";
import { layOut, whyOutOfReach } from "./layout.ts";
import { createNlb, ensureMappings, ensureTargetGroup, findTargetGroup } from "./nlb.ts";
import { planHealthCheck, planListeners } from "./plan.ts";
import { ensureWiring, type Wiring } from "./wiring.ts";

/** Gives each balancer an NLB, with a listener and a target group for each port. */
export function nlbController(): Controller {
  const rota = new Rota();
  return provisioner(LoadBalancer, {
    name: "aws-load-balancer",
    reads: [Network, IP, IPAddress, sites, memberships],
    workers: 4,
    memory: (): { inspection: Inspection<Wiring>; healthy?: number } => ({
      inspection: new Inspection(rota),
    }),
    classOf: admittedClassOf,
    factsOf(_read, { status }, job, { healthy }) {
      const [nlb] = job.owned("loadBalancer");
      return { providerID: nlb?.id ?? job.unlessGone(status.providerID), serving: healthy };
    },
    async provide(balancer, ctx, job, memory) {
      const { inspection } = memory;
      const site = siteOf(ctx, balancer);
      const { vpcId } = site;
      const isInternal = balancer.spec.type === "Internal";
      const found = job
        .owned("loadBalancer")
        .find((one) => one.vpcId === vpcId && one.isInternal === isInternal);
      const present = found?.mappings ?? [];
      const { mappings, problem } = layOut(ctx, job, balancer, { site, present });
      await job.remove(job.owned("loadBalancer").filter((one) => one !== found || mappings?.length === 0));
      if ((mappings ?? present).length === 0)
        return quiet(waiting("NoAddress", "gets its NLB once it has an address"));
      if (!found) job.checkNothingHidden();
      const nlb = found ?? (await createNlb(job, isInternal, mappings ?? present));

      const plan = planListeners(balancer.spec);
      const { health, note } = planHealthCheck(balancer.spec);
      const backends = ctx
        .list(backendsByBalancer, keyOf(balancer))
        .flatMap(({ backend }) => backend.ips)
        .sort();
      // A port whose group cannot be had is closed, and holds up no other.
      const listeners = () =>
        plan.listeners.flatMap((listener) => {
          const group = findTargetGroup(job, vpcId, listener);
          return group ? { ...listener, groupArn: group.id } : [];
        });
      await eachOf([
        () => inParallel(plan.listeners, (listener) => ensureTargetGroup(job, vpcId, listener, health), 1),
        () => {
          const wiring = { nlbArn: nlb.id, listeners: listeners(), backends };
          return inspection.ensure(wiring, job.account.timing, async () => {
            const { healthy, isSettling } = await ensureWiring(job, wiring);
            memory.healthy = healthy;
            return isSettling;
          });
        },
        () => {
          const wanted = listeners().map(({ groupArn }) => groupArn);
          return job.remove(job.owned("targetGroup").filter(({ id }) => !wanted.includes(id)));
        },
        async () => mappings && ensureMappings(job, nlb, mappings),
      ]);
      ctx.wakeAt(inspection.dueAt);

      if (nlb.isBusy) return pending("Programming", "AWS is making or changing its NLB, which takes minutes");
      return (
        problem ?? plan.problem ?? whyOutOfReach(site, nlb.mappings, backends) ?? met("Programmed", note)
      );
    },
  });
}
