import { awsSeconds } from "./timing.ts";

/** By the prefix of an ID: the field that has it, and the code for one that is unknown. */
const TYPES = {
  vpc: ["VpcId", "InvalidVpcID.NotFound"],
  subnet: ["SubnetId", "InvalidSubnetID.NotFound"],
  igw: ["InternetGatewayId", "InvalidInternetGatewayID.NotFound"],
  rtb: ["RouteTableId", "InvalidRouteTableID.NotFound"],
  pcx: ["VpcPeeringConnectionId", "InvalidVpcPeeringConnectionID.NotFound"],
  sg: ["GroupId", "InvalidGroup.NotFound"],
  eni: ["NetworkInterfaceId", "InvalidNetworkInterfaceID.NotFound"],
  eipalloc: ["AllocationId", "InvalidAllocationID.NotFound"],
  nat: ["NatGatewayId", "NatGatewayNotFound"],
};

export const typeOf = (id) => id.split("-")[0];

export function refusal(name) {
  const httpStatusCode = name === "InternalError" ? 500 : 400;
  return Object.assign(new Error(`the fake EC2 says ${name}`), { name, $metadata: { httpStatusCode } });
}

export function refuseIf(isWrong, code) {
  if (isWrong) throw refusal(code);
}

/** The resources of the fake EC2, as the SDK describes them, with every version that each has had. */
export class Account {
  #scheduler;
  #versions = new Map();
  #byToken = new Map();
  #ids = 0;

  constructor(scheduler) {
    this.#scheduler = scheduler;
  }

  newId(type) {
    // AWS's IDs do not sort by age.
    const noise = this.#scheduler.world.dice.below(2 ** 32);
    return `${type}-${noise.toString(16).padStart(8, "0")}${(++this.#ids).toString(16).padStart(9, "0")}`;
  }

  /** Those of a type, or all, as they were that long ago. */
  list(type, lagMs = 0) {
    const then = this.#scheduler.now - lagMs;
    const found = [];
    for (const [id, versions] of this.#versions) {
      const resource = (!type || id.startsWith(type)) && versions.findLast(({ at }) => at <= then)?.resource;
      if (resource) found.push(resource);
    }
    return found;
  }

  find(id) {
    return this.#versions.get(id)?.at(-1).resource;
  }

  get(id) {
    refuseIf(!this.find(id), TYPES[typeOf(id)][1]);
    return this.find(id);
  }

  /** A client token that has been used gives the same resource again, even if that is gone. */
  create(type, { TagSpecifications, ClientToken }, fieldsOf) {
    const known = this.#byToken.get(ClientToken);
    if (known) return this.#versions.get(known).findLast(({ resource }) => resource).resource;
    const id = this.newId(type);
    const resource = { id, [TYPES[type][0]]: id, Tags: TagSpecifications[0].Tags, ...fieldsOf(id) };
    this.#versions.set(id, [{ at: this.#scheduler.now, resource }]);
    if (ClientToken) this.#byToken.set(ClientToken, id);
    return resource;
  }

  change(id, fields) {
    const resource = { ...this.get(id), ...fields };
    this.#versions.get(id).push({ at: this.#scheduler.now, resource });
  }

  delete(id) {
    this.get(id);
    this.#versions.get(id).push({ at: this.#scheduler.now });
  }

  /** For what AWS does in the background. */
  later(seconds, work) {
    this.#scheduler.after(awsSeconds(seconds), this.#scheduler.world, work);
  }
}
