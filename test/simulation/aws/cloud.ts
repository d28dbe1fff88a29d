import { connect } from "../../../src/aws/client/connect.ts";
import { awsEnvironment } from "../../../src/lab/moto.ts";
import { getOrCreate } from "../../../src/util/collections.ts";
import { REGION } from "../../support/aws/cloud.ts";
import { replace } from "../globals.ts";
import { Account, refusal } from "./account.ts";
import { harmOf, leftoversIn, unfinishedIn } from "./checks.ts";
import { answer } from "./ec2.ts";
import { awsForecast } from "./weather.ts";

/** Carries the calls of the SDK's clients to the fake EC2, in the place of their HTTP layer. */
export class SimulatedCloud {
  violations = [];
  #scheduler;
  #record;
  #account;
  #crew;
  #state;
  #undo = [];
  #dice = new Map();

  constructor(scheduler, record) {
    this.#scheduler = scheduler;
    this.#record = record;
    this.#account = new Account(scheduler);
  }

  /** Loads the SDK, which must happen in real time. */
  async plugIn() {
    Object.assign(process.env, awsEnvironment(), {
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    });
    const fake =
      (_next, { commandName }) =>
      async ({ input }) => ({
        output: await this.#call(commandName.replace(/Command$/, ""), input),
      });
    const plugged = new WeakSet();
    for (const client of Object.values(await connect(REGION))) {
      const { send } = client;
      const standIn = {
        send(command) {
          // It comes right after the provider's own middleware, and calls nothing further.
          if (!plugged.has(this)) this.middlewareStack.add(fake, { step: "initialize" });
          plugged.add(this);
          this.config.cacheMiddleware = true;
          return send.call(this, command);
        },
      };
      this.#undo.push(replace(Object.getPrototypeOf(client), standIn));
    }
  }

  get isInUse() {
    return this.#undo.length > 0;
  }

  unplug() {
    for (const restore of this.#undo) restore();
  }

  serve(crew, state) {
    this.#crew = crew;
    this.#state = state;
  }

  unfinished() {
    return this.isInUse ? unfinishedIn(this.#account, this.#state) : [];
  }

  leftovers() {
    return leftoversIn(this.#account);
  }

  #call(action, input) {
    const scheduler = this.#scheduler;
    const caller = scheduler.current;
    const purpose = `${caller.name} ${action}`;
    const dice = getOrCreate(this.#dice, purpose, () => scheduler.dice(purpose));
    const [there, back] = [1 + dice.below(10), 1 + dice.below(10)];
    const onServed = /^(Describe|Get)/.test(action) ? undefined : this.#crew.countWrite(caller);
    const fate = awsForecast(dice, onServed ? [] : this.#crew.weather);
    return new Promise((resolve, reject) =>
      scheduler.after(there + (fate.delayMs ?? 0), scheduler.world, () => {
        const outcome = fate.refusal
          ? refusal(fate.refusal)
          : this.#carryOut(caller, action, input, fate.lagMs);
        onServed?.();
        const seen = fate.dropReply
          ? Object.assign(new Error("socket hang up"), { code: "ECONNRESET" })
          : outcome;
        scheduler.after(back, caller, () => (seen instanceof Error ? reject : resolve)(seen));
      }),
    );
  }

  #carryOut({ name: by }, action, input, lagMs) {
    try {
      const harm = harmOf(this.#account, this.#state, action, input);
      const output = answer(this.#account, action, input, lagMs);
      if (harm) this.violations.push(harm);
      this.#record({ by, action, input, output });
      return output;
    } catch (error) {
      if (!error.$metadata) throw error;
      this.#record({ by, action, input, refusal: error.name });
      return error;
    }
  }
}
