// Links from an answer to its scenes and replays.
"use strict";

/** A link to the scene table with just these `changes` to the address or, if they name a scene, to its replay. */
function goLink(changes, attributes, ...children) {
  return pageLink(Address.query(Scenes.only(changes)) + (changes.scene ? "" : "#scenes"), () => Scenes.go(changes), attributes, children);
}

/** The changes to the address that open one of the view's scene rows. */
const sceneAt = ({ policy, scenes }, row) => ({ policy: policy.policy, scene: scenes.name[row], in: scenes.behaviour[row] });

/** Of these scene rows, the one with the lowest score that has a replay in a policy's `data`. */
function worstReplayed(data, rows) {
  const replayed = rows.filter((row) => data.replays[row]);
  return replayed.reduce((a, b) => (data.outcomes.score[b] < data.outcomes.score[a] ? b : a), replayed[0]);
}

const replayLink = (changes, of) => goLink(changes, { class: "replay", "aria-label": `Replay ${of}` }, "▶ Replay");

/** A link to the view's scenes of one class: the `broken`, the `fixed`, or with "" all. */
function scenesLink(view, behaviour, change, attributes, ...children) {
  return goLink({ policy: view.policy.policy, class: behaviour !== ALL && behaviour, change }, attributes, children);
}

/** A class's name, as a link to the scenes that show its `verdict`. */
function classLink(view, behaviour, verdict = "worse", text = className(behaviour)) {
  const change = verdict === "better" ? "fixed" : "broken";
  return scenesLink(view, behaviour, view.difference(behaviour, "success")?.[change] ? change : "", { class: "class" }, text);
}
