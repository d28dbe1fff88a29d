// The state of the fake of VPC Lattice, and the checks that its calls share.

import { randomBytes } from "node:crypto";

const STATUS = {
  ValidationException: 400,
  ServiceQuotaExceededException: 402,
  AccessDeniedException: 403,
  ResourceNotFoundException: 404,
  ConflictException: 409,
  ThrottlingException: 429,
};

export class Refusal extends Error {
  constructor(code, message, details = {}) {
    super(message);
    Object.assign(this, { code, details, status: STATUS[code] ?? 500 });
  }
}

const refuser = (code) => (isWrong, message, details) => {
  if (isWrong) throw new Refusal(code, message, details);
};
export const invalidIf = refuser("ValidationException");
export const conflictIf = refuser("ConflictException");
export const overQuotaIf = (isOver, quotaCode) =>
  refuser("ServiceQuotaExceededException")(isOver, "quota", { quotaCode });

/** Each type's prefix of an ID, and its longest name. */
const TYPES = {
  servicenetwork: ["sn", 63],
  servicenetworkvpcassociation: ["snva"],
  servicenetworkserviceassociation: ["snsa"],
  service: ["svc", 40],
  listener: ["listener", 63],
  rule: ["rule", 63],
  targetgroup: ["tg", 128],
};
const AT_ONCE = new Set(["servicenetwork", "listener", "rule"]);

/** In AWS's seconds. */
const SECONDS = { create: 3, delete: 3 };

export class Store {
  quotas = { services: 500, listeners: 2, rules: 10, groupsOfService: 10, targets: 1000 };
  /** The next resource of each of these types fails to be made. */
  failing = new Set();
  #all = new Map();

  constructor(speed) {
    this.after = (seconds) => Date.now() + (seconds * 1000) / speed;
  }

  /** Moves on whatever has been under way for long enough. */
  tick() {
    for (const one of this.#all.values()) {
      if (!one.status?.endsWith("_IN_PROGRESS") || Date.now() < one.dueAt) continue;
      if (one.status === "DELETE_IN_PROGRESS") this.drop(one);
      else one.status = this.failing.delete(one.kind) ? "CREATE_FAILED" : "ACTIVE";
    }
  }

  all(kind, isWanted = () => true) {
    return [...this.#all.values()].filter((one) => (kind ?? one.kind) === one.kind && isWanted(one));
  }

  peek(identifier) {
    return this.#all.get(identifier?.split("/").at(-1));
  }

  find(kind, identifier) {
    const found = this.peek(identifier);
    if (found && (kind ?? found.kind) === found.kind) return found;
    throw new Refusal("ResourceNotFoundException", `there is no ${kind} ${identifier}`);
  }

  active(kind, identifier) {
    const found = this.find(kind, identifier);
    conflictIf((found.status ?? "ACTIVE") !== "ACTIVE", `${found.id} is ${found.status}`);
    return found;
  }

  add(kind, { tags = {}, clientToken: _token, ...fields }, parent) {
    const [prefix, longest] = TYPES[kind];
    const { name } = fields;
    if (longest) {
      const isName = /^[a-z\d]+(-[a-z\d]+)*$/.test(name) && !name.startsWith(`${prefix}-`);
      invalidIf(!isName || name.length < 3 || name.length > longest, `bad name ${name}`);
      conflictIf(
        this.all(kind, (one) => one.name === name && one.parent === parent?.id).length,
        `${name} exists`,
      );
    }
    invalidIf(
      Object.values(tags).some((value) => !/^[\w .:/=+@-]{0,256}$/.test(value)),
      "bad tag",
    );
    const id = `${prefix}-${randomBytes(9).toString("hex").slice(1)}`;
    const arn = `${parent ? `${parent.arn}/` : "arn:aws:vpc-lattice:eu-west-1:123456789012:"}${kind}/${id}`;
    const state = AT_ONCE.has(kind)
      ? {}
      : { status: "CREATE_IN_PROGRESS", dueAt: this.after(SECONDS.create) };
    this.#all.set(id, { ...fields, ...state, kind, id, arn, tags, parent: parent?.id });
    return this.#all.get(id);
  }

  remove(one) {
    conflictIf(one.status === "CREATE_IN_PROGRESS", `${one.id} is still being made`);
    if (AT_ONCE.has(one.kind)) this.drop(one);
    else Object.assign(one, { status: "DELETE_IN_PROGRESS", dueAt: this.after(SECONDS.delete) });
    return one;
  }

  drop({ id }) {
    this.#all.delete(id);
    for (const child of this.all(undefined, ({ parent }) => parent === id)) this.drop(child);
  }

  /** The ARNs of the services whose rules forward to a group. */
  usersOf({ id }) {
    const users = this.all(undefined, (one) => groupsIn(one.action ?? one.defaultAction).includes(id));
    return [...new Set(users.map(({ arn }) => arn.split("/listener/")[0]))];
  }
}

export const groupsIn = (action) =>
  (action?.forward?.targetGroups ?? []).map((one) => one.targetGroupIdentifier.split("/").at(-1));
