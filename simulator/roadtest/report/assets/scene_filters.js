// The scene table's filters. Each is kept in the address, under its name in the form.
"use strict";

const SceneFilters = (() => {
  const form = $("#filters");
  const NAMES = ["class", "change", "outcome", "cause", "fault", "search", "replayable"];
  const controls = Object.fromEntries(NAMES.map((name) => [name, form.elements[name]]));
  const NONE = Object.fromEntries(NAMES.map((name) => [name, null]));

  /** The filters as changes to the address. One that is off is "". */
  function values() {
    const valueOf = (control) => (control.type === "checkbox" ? (control.checked ? "yes" : "") : control.value);
    return Object.fromEntries(NAMES.map((name) => [name, valueOf(controls[name])]));
  }

  /** Set the form from the address. A value that this report does not offer counts as none. */
  function read(view) {
    const present = view.data.outcomes.causes.reduce((all, bits) => all | bits, 0);
    const offered = report.causes.filter(({ name }, bit) => present & (1 << bit) || name === Address.get("cause"));
    fill(controls.cause, option("", "Any"), offered.map(({ name, label }) => option(name, capital(label))));
    for (const [name, control] of Object.entries(controls)) {
      if (control.type === "checkbox") control.checked = Address.get(name) != null;
      else control.value = Address.get(name) ?? "";
      if (control.selectedIndex < 0) control.selectedIndex = 0;
    }
    controls.change.parentNode.hidden = !view.comparison;
    if (!view.comparison) controls.change.value = "";
  }

  /** Whether a scene's row, or one attempt, has the chosen outcome, cause and fault. */
  function resultTest() {
    const { outcome, cause, fault } = values();
    const bit = causeBit(cause);
    const hasOutcome = (flags) => (outcome === "success" ? has(flags, "scored") && !has(flags, "failed") : has(flags, outcome));
    return ({ flags, causes }) => (!outcome || hasOutcome(flags)) && (!fault || has(flags, fault)) && (!cause || (causes & bit) !== 0);
  }

  function rowTest() {
    const { class: behaviour, change, search, replayable } = values();
    const [hasResult, part] = [resultTest(), search.trim().toLowerCase()];
    return (row) =>
      (behaviour ? row.behaviour === behaviour : !row.repeat) &&
      (!change || (change === "changed" ? row.change : row.change === change)) &&
      hasResult(row) &&
      (!replayable || row.replay) &&
      (!part || row.name.toLowerCase().includes(part));
  }

  /** The flags whose events are highlighted. */
  const wanted = () => [controls.outcome.value, controls.fault.value];

  function onChange(redraw) {
    form.oninput = (event) => {
      Address[event.target === controls.search ? "replace" : "push"](values());
      redraw();
    };
  }

  fill(controls.class, report.classes.map((behaviour) => option(behaviour === ALL ? "" : behaviour, className(behaviour))));
  if (!report.has_fault) {
    controls.fault.parentNode.hidden = true;
    for (const choice of form.querySelectorAll("[data-judged]")) choice.remove();
  }
  form.onsubmit = (event) => event.preventDefault();
  return { NONE, controls, values, read, resultTest, rowTest, wanted, onChange };
})();
