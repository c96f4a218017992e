// An attempt is one agent in one episode: a row of episodes.parquet. They load on demand, as attempt_files.py stores them.
"use strict";

const Attempts = (() => {
  const parts = new Map(); // the loaded ones, by their file

  const fileOf = (outcomes, row) => outcomes?.flags[row] && outcomes.attempts.findLast(({ first }) => first <= row);

  /** A policy's attempts at a scene row, or undefined until they have been fetched. */
  function known(outcomes, row) {
    const entry = fileOf(outcomes, row);
    if (!entry) return [];
    const part = parts.get(entry.file);
    if (!part) return undefined;
    const [start, end] = [part.starts[row - entry.first], part.starts[row - entry.first + 1]];
    return Array.from({ length: end - start }, (_, offset) => {
      const k = start + offset;
      // Where each scene has one attempt, these three are the scene's.
      const [flags, causes, score] = ["flags", "causes", "score"].map((name) => (part[name] ? part[name][k] : outcomes[name][row]));
      const events = part.events[k] ? readEvents(part.events[k]) : eventsFromFlags(flags);
      return { episode: part.episode[k], agent: part.agent[k], flags, causes, score, events };
    });
  }

  async function fetch(outcomes, row) {
    const { file } = fileOf(outcomes, row) || {};
    if (file && !parts.has(file)) {
      const [part, starts] = [await load(file), [0]];
      for (const size of part.counts) starts.push(starts.at(-1) + size);
      parts.set(file, { ...part, starts });
    }
    return known(outcomes, row);
  }

  const twin = (attempts, { episode, agent }) => attempts.find((other) => other.episode === episode && other.agent === agent);

  const distinct = (attempts, key) => [...new Set(attempts.map((attempt) => attempt[key]))];

  /** What tells an attempt from the scene's others, such as "episode 1, agent 7". */
  function name(attempt, attempts) {
    const differing = ["episode", "agent"].filter((key) => attempts.some((other) => other[key] !== attempt[key]));
    return differing.map((key) => `${key} ${attempt[key]}`).join(", ");
  }

  /** The attempt to show first: one that is `preferred`, then a failure, then a change from the old policy's, then the worst. */
  function mostTelling(attempts, olds, preferred) {
    const failed = (attempt) => has(attempt.flags, "failed");
    const changed = (attempt) => failed(twin(olds, attempt) ?? attempt) !== failed(attempt);
    const crashed = (attempt) => has(attempt.flags, report.has_fault ? "at_fault_collision" : "collided");
    const tests = [...preferred, failed, changed, crashed, (attempt) => has(attempt.flags, "offroad")];
    const order = (a, b) => tests.map((test) => test(b) - test(a)).find(Boolean) ?? (a.score ?? 2) - (b.score ?? 2);
    return attempts.reduce((best, attempt) => (order(best, attempt) > 0 ? attempt : best), attempts[0]);
  }

  return { known, fetch, twin, distinct, name, mostTelling };
})();
