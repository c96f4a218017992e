// The findings of `roadtest explain`, each one click from its scenes and from a replay. why_data.py stores them.
"use strict";

const Findings = (() => {
  const MOST_IN_BRIEF = 4;
  const NO_SHIFT = "No cause or habit differs by more than chance.";

  /** What shifted in the view's comparison, or undefined if that was not worked out. */
  const shifts = (view) => view.data.why.shifts[view.stored];

  const ofKind = (view, ...kinds) => (view.data.why.findings ?? []).filter(({ kind }) => kinds.includes(kind));

  /** The scene table's filters for a finding. There are none for a cause that went away, or for a kind of scene that is no class. */
  function filters(view, { kind, cause, behaviour, examples: [first] }) {
    const occurs = cause && (behaviour || kind !== "gathering") && view.data.outcomes.causes[first.row] & causeBit(cause);
    return { policy: view.policy.policy, cause: occurs ? cause : null, class: behaviour };
  }

  function sentence(view, finding) {
    const changes = filters(view, finding);
    return changes.cause ? goLink(changes, { title: "List these scenes" }, finding.sentence) : el("span", {}, finding.sentence);
  }

  const opening = (view, finding, { row, episode, agent }) => ({ ...filters(view, finding), ...sceneAt(view, row), episode, agent });
  const isReplayed = ({ data }, { row, episode }) => data.replays[row]?.some((entry) => entry.episode === episode);

  /** A link to the clearest of its examples that has a replay. */
  function replay(view, finding) {
    const example = finding?.examples.find((each) => isReplayed(view, each));
    return example && replayLink(opening(view, finding, example), view.scenes.name[example.row]);
  }

  function inBrief(view, findings) {
    const line = (finding) => el("li", {}, sentence(view, finding), replay(view, finding));
    return el("ul", { class: "in-brief" }, findings.slice(0, MOST_IN_BRIEF).map(line));
  }

  function inFull(view, findings) {
    const watch = (finding, example) => goLink(opening(view, finding, example), {}, isReplayed(view, example) && "▶ ", view.scenes.name[example.row]);
    const line = (finding) => el("li", {}, sentence(view, finding), el("small", {}, finding.examples.map((example) => watch(finding, example))));
    return el("ul", {}, findings.map(line));
  }

  /** The first screen's Why: what shifted, and if that leaves room, the commonest causes. */
  function show(view) {
    const [shifted, causes] = [shifts(view), ofKind(view, "cause")];
    const others = causes.filter(({ cause }) => !shifted?.some((shift) => shift.cause === cause));
    const brief = [...(shifted ?? []), ...others].slice(0, Math.max(shifted?.length ?? 0, MOST_IN_BRIEF - 1));
    const fails = view.summary(ALL, "success")?.mean < 1;
    fill(
      $("#why-in-brief"),
      view.comparison && !shifted?.length && el("p", {}, shifted ? NO_SHIFT : "The page does not hold what shifted between these two."),
      brief.length > 0 && inBrief(view, brief),
      el("p", {}, fails || brief.length ? el("a", { href: "#why" }, brief.length ? "All causes and findings" : "Its causes of failure") : "It fails in no scene."),
    );
  }

  return { NO_SHIFT, shifts, ofKind, replay, inBrief, inFull, show };
})();
