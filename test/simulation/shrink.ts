/** A problem without its names and numbers. */
export const symptomOf = (problem) =>
  problem
    .split("\n")[0]
    .replace(/^at revision \d+, /, "")
    .replace(/\S*[\d/]\S*/g, "_");

/**
 * The smallest story found that has the same symptom. `problemsOf` plays a story.
 * Removing a step shifts a race, so in the end each smaller story is tried with `retimings` other seeds too.
 */
export async function shrink(story, problem, problemsOf, { retimings = 2 } = {}) {
  const symptom = symptomOf(problem);
  let best = story;
  let otherSeeds = 0;
  const adopt = async (changes) => {
    for (let more = 0; more <= otherSeeds; more++) {
      const candidate = { ...best, ...changes, seed: best.seed + more };
      if (!(await problemsOf(candidate)).map(symptomOf).includes(symptom)) continue;
      best = candidate;
      return true;
    }
    return false;
  };
  /** Removes ever shorter runs from a list of the story. */
  const thin = async (read, write) => {
    for (let size = Math.ceil(read().length / 2); size > 0; size = size === 1 ? 0 : Math.ceil(size / 2))
      for (let at = read().length; at > 0; at -= size)
        await adopt(write(read().toSpliced(Math.max(at - size, 0), Math.min(size, at))));
  };
  const withStep = (at, changes) => ({ steps: best.steps.with(at, { ...best.steps[at], ...changes }) });

  for (;;) {
    const before = best;
    for (const list of ["steps", "weather"])
      await thin(
        () => best[list],
        (rest) => ({ [list]: rest }),
      );
    // A step may matter only for the wait after it.
    for (let at = best.steps.length - 1; at > 0; at--) {
      const [{ thenMs: earlier = 0 }, { thenMs }] = best.steps.slice(at - 1);
      if (thenMs)
        await adopt({ steps: withStep(at - 1, { thenMs: earlier + thenMs }).steps.toSpliced(at, 1) });
    }
    if (best.isElected) await adopt({ isElected: false });
    if (best.operators > 1) await adopt({ operators: best.operators - 1 });
    for (const [at, { resources, thenMs }] of best.steps.entries()) {
      if (resources)
        await thin(
          () => best.steps[at].resources,
          (rest) => withStep(at, { resources: rest }),
        );
      if (thenMs) await adopt(withStep(at, { thenMs: 0 }));
    }
    if (best !== before) continue;
    if (otherSeeds === retimings) return best;
    otherSeeds = retimings;
  }
}
