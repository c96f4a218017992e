// Who is shown in a replay. Each function gives the `cast` that drivers.js loads, the `attempts` to choose from,
// the chosen `attempt`, and the `old` policy's twin of it.
"use strict";

const Casts = (() => {
  const LOOKS = {
    new: { colour: "new", solid: true },
    old: { colour: "old", dash: [7, 4] },
    human: { colour: "human", dash: [1.5, 3.5], thin: true },
  };

  /** The attempt with this episode and agent, or as far as those are null, the most telling. */
  function chosenAttempt(named, attempts, olds, isStored) {
    const isNamed = Object.entries(named).map(([key, value]) => (attempt) => String(attempt[key]) === value);
    const fixedOnly = SceneFilters.values().change === "fixed";
    const isFixed = (attempt) => fixedOnly && !has(attempt.flags, "failed") && has(Attempts.twin(olds, attempt)?.flags, "failed");
    return Attempts.mostTelling(attempts, olds, [...isNamed, SceneFilters.resultTest(), isStored, isFixed]);
  }

  /** The policy, the one that it is compared with, and the human. */
  async function ofScene(view, row, named) {
    const [attempts, olds] = await Promise.all([view.data, view.oldData].map((data) => Attempts.fetch(data?.outcomes, row.index)));
    // Each policy's replay holds the episodes of those that the tables compare it with.
    const stored = row.replay ? [...row.replay, ...(view.oldData?.replays[row.index] ?? [])] : [];
    const entryOf = (policy, { episode }) => stored.find((entry) => entry.policy === policy.policy && entry.episode === episode);
    const attempt = chosenAttempt(named, attempts, olds, (candidate) => Boolean(entryOf(view.policy, candidate)));
    const [own, old] = [attempt && entryOf(view.policy, attempt), attempt && Attempts.twin(olds, attempt)];
    const [role, oldRole] = roles(view);
    const cast = [
      attempt && { role, name: shortName(view.policy, view.old), look: LOOKS.new, result: attempt, file: own?.file },
      old && { role: oldRole, name: shortName(view.old, view.policy), look: LOOKS.old, result: old, file: own && entryOf(view.old, old)?.file },
      own && { role: "Human", name: "", look: LOOKS.human, file: own.human },
    ];
    return { cast, attempts, attempt, old };
  }

  /** The policy at its breaking point, and in the unchanged scene. The search drives the first episode. */
  async function ofFind(view, row, { change, cause, replay }) {
    const attempt = (await Attempts.fetch(view.data.outcomes, row.index)).find(({ episode }) => episode === 0);
    const failure = { flags: report.flags.scored | report.flags.failed, causes: causeBit(cause), events: replay ? readEvents(replay.events) : [] };
    const cast = [
      { role: "Changed", name: change, look: LOOKS.new, result: failure, file: replay?.changed, altered: replay?.altered },
      { role: "Unchanged", name: "", look: LOOKS.old, result: attempt, file: replay?.unchanged, altered: replay?.altered },
    ];
    return { cast, attempts: [attempt], attempt };
  }

  return { ofScene, ofFind };
})();
