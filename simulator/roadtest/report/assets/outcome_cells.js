// The scene table's cells that say how a policy fared: in brief, and with every event of every attempt.
"use strict";

const OutcomeCells = (() => {
  /** The causes, or of several attempts the number that failed. */
  function brief(result) {
    const { flags, attempts, failures } = result;
    const words = attempts > 1 && failures > 0 ? `${count(failures)} of ${count(attempts)} failed` : outcomeWords(result);
    return [el("span", { class: outcomeTone(result) }, words), has(flags, "outdated") && [" ", el("small", {}, "(scene since changed)")]];
  }

  const eventList = (events) => el("ol", { class: "events" }, events.map((event) => el("li", {}, eventText(event, SceneFilters.wanted()))));

  /** For each kind of event, the number of attempts that had one. */
  function eventCounts(attempts) {
    const notable = attempts.map(({ events }) => events.filter(({ name }) => name !== "goal"));
    const examples = new Map(notable.flat().map((event) => [eventWords(event), { ...event, frame: null }]));
    const line = ([words, number]) => el("li", {}, eventText(examples.get(words), SceneFilters.wanted()), " ", el("span", { class: "together" }, `(${count(number)} of ${count(attempts.length)})`));
    return el("ul", { class: "events" }, tally(notable.map((events) => events.map(eventWords))).map(line));
  }

  function causeCounts(attempts) {
    const counts = tally(attempts.map(({ causes }) => causesIn(causes).map(({ label }) => label)));
    return counts.map(([label, number], k) => [k ? ", " : ": ", el("span", { class: "together" }, `${count(number)} ${label}`)]);
  }

  /** Self-play may have hundreds, so they are listed only when asked for. */
  function eachAttempt(attempts, open) {
    const line = (attempt) => [
      el("button", { class: "link", onclick: () => open(attempt) }, capital(Attempts.name(attempt, attempts))),
      el("div", {}, brief(attempt), eventList(attempt.events)),
    ];
    const list = el("div", { class: "attempts" });
    const kinds = ["episode", "agent"].filter((key) => Attempts.distinct(attempts, key).length > 1);
    return el("details", { ontoggle: () => fill(list, attempts.map(line)) }, el("summary", {}, `Each ${kinds.join(" and ")}`), list);
  }

  /** `attempts` is undefined while they load. `open` shows one of them. */
  function full(result, attempts, open) {
    const human = has(result.flags, "human_fails") && [" ", el("small", {}, "(the human fails too)")];
    if (attempts?.length > 1) return [brief(result), causeCounts(attempts), human, eventCounts(attempts), eachAttempt(attempts, open)];
    return [brief(result), human, eventList(attempts?.[0]?.events ?? eventsFromFlags(result.flags))];
  }

  return { brief, full };
})();
