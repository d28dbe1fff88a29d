import { setImmediate as nextTurn } from "node:timers/promises";
import { Dice } from "../faults/dice.ts";
import { Agenda } from "./agenda.ts";
import { takeOverGlobals } from "./globals.ts";

/** Far more than any story needs. */
const MAX_TASKS = 3_000_000;

/**
 * An event loop in simulated time. A task runs with all the promise callbacks that it sets off, and then the next does.
 * Each task belongs to a process, and so do the timers that it sets. That lets a process be killed or frozen at any point.
 */
export class Scheduler {
  /** Milliseconds since the start. */
  now = 0;
  #seed;
  #agenda = new Agenda();

  constructor(seed) {
    this.#seed = seed;
    /** The servers and the users. */
    this.world = this.newProcess("world");
    this.current = this.world;
  }

  /** Each has dice of its own, so that removing one from a story changes little for the others. */
  newProcess(name) {
    return { name, dice: this.dice(name), isDead: false, frozenUntil: 0 };
  }

  dice(purpose) {
    return new Dice(this.#seed, purpose);
  }

  /** Tasks of the same time run in the order that they were added. Clearing the result's `run` cancels it. */
  at(time, owner, run) {
    return this.#agenda.add({ time, owner, run });
  }

  after(ms, owner, run) {
    return this.at(this.now + ms, owner, run);
  }

  /** Moving the end of a freeze would reorder the tasks that wait for it, so a frozen process stays as it is. */
  freeze(process, ms) {
    if (process.frozenUntil < this.now) process.frozenUntil = this.now + ms;
  }

  /** The real event loop gets no turn until `main` has settled, so nothing from outside can interleave. */
  async run(main) {
    await nextTurn();
    const restore = takeOverGlobals(this);
    let isOver = false;
    let tasks = 0;
    try {
      return await new Promise((resolve, reject) => {
        // A tick that a microtask asks for comes after every other microtask.
        const stepAfterMicrotasks = () => process.nextTick(step);
        const step = () => {
          if (isOver) return;
          try {
            if (++tasks > MAX_TASKS) throw new Error("the simulation does not end");
            this.#runNext();
            void Promise.resolve().then(stepAfterMicrotasks);
          } catch (error) {
            reject(error);
          }
        };
        this.after(0, this.world, () => main().then(resolve, reject));
        stepAfterMicrotasks();
      });
    } finally {
      isOver = true;
      restore();
    }
  }

  #runNext() {
    for (;;) {
      const task = this.#agenda.take();
      if (!task) throw new Error("the simulation waits for something that will never happen");
      const { time, owner, run } = task;
      if (!run || owner.isDead) continue;
      if (time < owner.frozenUntil) {
        this.#agenda.add(Object.assign(task, { time: owner.frozenUntil }));
        continue;
      }
      this.now = time;
      this.current = owner;
      return void run();
    }
  }
}
