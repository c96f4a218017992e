// What happened in an episode: reading the column `events` (see judging/events.py), and putting it into words.
"use strict";

const EVENT_NAMES = { collision: "Collision", offroad: "Off-road", red_light: "Red light", goal: "Reached the goal", missed_goal: "Missed the goal" };
const FAULT_NAMES = { at_fault: "at fault", not_at_fault: "not at fault", artefact: "data artefact" };
const FAULT_FLAGS = { at_fault: "at_fault_collision", not_at_fault: "not_at_fault_collision", artefact: "artefact_overlap" };

function readEvents(text) {
  return text.split("; ").map((part) => {
    const [frame, name, kind, other, fault] = part.split(" ");
    return { frame: Number(frame), name, kind, other: other && Number(other), fault };
  });
}

/** What the flags alone tell, with no frames: for a row whose events are still loading. */
function eventsFromFlags(flags) {
  const collisions = Object.keys(FAULT_FLAGS).filter((fault) => has(flags, FAULT_FLAGS[fault]));
  if (!collisions.length && has(flags, "collided")) collisions.push(undefined);
  const others = ["offroad", "red_light", "missed_goal"].filter((name) => has(flags, name));
  return [...collisions.map((fault) => ({ name: "collision", fault })), ...others.map((name) => ({ name }))];
}

/** The flags that an event sets, by which it matches the scene table's filters. */
function flagsOf({ name, kind, fault }) {
  if (name !== "collision") return [name];
  const hurt = kind && kind !== "vehicle" && fault !== "artefact";
  return ["collided", FAULT_FLAGS[fault], hurt && "vru_collision"].filter(Boolean);
}

const isIncident = ({ name }) => name !== "goal" && name !== "missed_goal";

function eventWords({ name, kind, fault }) {
  return EVENT_NAMES[name] + (kind ? ` with a ${kind}` : "") + (fault ? `, ${FAULT_NAMES[fault]}` : "");
}

/** An event with its time. `wanted` are the flags to highlight. */
function eventText(event, wanted = []) {
  const matches = flagsOf(event).some((flag) => wanted.includes(flag));
  return [event.frame != null && [el("time", {}, seconds(event.frame)), " "], el(matches ? "mark" : "span", {}, eventWords(event))];
}

/** Causes travel as bits, in the order of `report.causes`. */
const causesIn = (bits) => report.causes.filter((_, bit) => bits & (1 << bit));
const causeBit = (cause) => 1 << report.causes.findIndex(({ name }) => name === cause);

/** How an episode went, or several: the causes of their failures, if those are known. */
function outcomeWords({ flags, causes }) {
  if (!has(flags, "scored")) return "Not scored";
  if (!has(flags, "failed")) return "Success";
  return capital(causesIn(causes).map(({ label }) => label).join(", ") || "failed");
}

const outcomeTone = ({ flags }) => (has(flags, "failed") ? "failed" : !has(flags, "scored") && "muted");

/** Each distinct name, with the number of lists that hold it. The commonest comes first. */
function tally(lists) {
  const counts = new Map();
  for (const name of lists.flatMap((names) => [...new Set(names)])) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}
