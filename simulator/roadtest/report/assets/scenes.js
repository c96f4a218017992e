// 3. Which scenes broke, and which were fixed?
"use strict";

const Scenes = (() => {
  const PAGE_ROWS = 12;
  const CHANGE_ORDER = { broken: 0, fixed: 1, "": 2 };
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const filters = $("#filters").elements;
  const pager = new Pager($("#scene-pager"), PAGE_ROWS, drawRows);
  let view, open;
  let rows = [];
  let sorting = { column: null, direction: 1 };

  const outcomeCell = ({ flags, drives, failures }) => [
    el("span", { class: has(flags, "failed") ? "failed" : !has(flags, "scored") && "muted" }, outcomeOf(flags)),
    drives > 1 && failures > 0 && el("small", {}, `${failures} of ${drives}`),
    has(flags, "outdated") && el("small", {}, "(scene since changed)"),
  ];
  const changeChip = (kind) => kind && el("span", { class: `chip ${kind === "broken" ? "worse" : "better"}` }, kind === "broken" ? "▼ Broken" : "▲ Fixed");
  const classesOf = (row) => (filters.behaviour.value === ALL ? row.classes.join(", ") : row.behaviour);

  // `key` sorts a column, where null comes last. `label` repeats the title in the cell on a phone.
  const COLUMNS = [
    { title: "Scene", kind: "name", key: (row) => row.name, cell: (row) => row.name },
    { title: "Class", kind: "name", key: classesOf, cell: classesOf },
    { title: "Change", compared: true, key: (row) => row.change || null, cell: (row) => changeChip(row.change) },
    { title: "Before", compared: true, label: true, key: (row) => outcomeOf(row.old.flags), cell: (row) => outcomeCell(row.old) },
    {
      title: "Outcome",
      label: true,
      key: (row) => outcomeOf(row.flags),
      cell: (row) => [outcomeCell(row), has(row.flags, "human_fails") && el("small", {}, "human fails")],
    },
    { title: "Fault", ours: true, key: (row) => faultOf(row.flags) || null, cell: (row) => faultOf(row.flags) },
    { title: "Score", kind: "number", label: true, key: (row) => row.score, cell: (row) => row.score?.toFixed(2) },
    { title: "Least TTC", kind: "number", ours: true, label: true, key: (row) => row.ttc, cell: (row) => row.ttc != null && `${row.ttc.toFixed(1)} s` },
    {
      title: "Replay",
      kind: "number",
      key: (row) => (row.replay ? 0 : null),
      cell: (row) => row.replay && el("button", { class: "link", "aria-label": `Replay ${row.name}` }, "▶ Replay"),
    },
  ];
  const columns = () => COLUMNS.filter((column) => (view.comparison || !column.compared) && (report.has_fault || !column.ours));

  function buildRows() {
    const { scenes, data, oldData, comparison } = view;
    const [broken, fixed] = [new Set(comparison?.broken), new Set(comparison?.fixed)];
    const outcome = (all, k) => ({ flags: all?.flags[k] ?? 0, drives: all?.drives?.[k], failures: all?.failures?.[k] });
    const classes = new Map(); // of each scene, by its first row
    rows = [];
    scenes.name.forEach((name, k) => {
      const row = { name, behaviour: scenes.behaviour[k], ...outcome(data.outcomes, k), old: outcome(oldData?.outcomes, k) };
      if (!row.flags && !row.old.flags) return;
      row.repeat = classes.has(scenes.original[k]);
      if (!row.repeat) classes.set(scenes.original[k], []);
      row.classes = classes.get(scenes.original[k]);
      row.classes.push(row.behaviour);
      row.change = broken.has(k) ? "broken" : fixed.has(k) ? "fixed" : "";
      rows.push(Object.assign(row, { score: data.outcomes.score[k], ttc: data.outcomes.ttc[k], replay: data.replays[k] }));
    });
    // Until a column is chosen: changes, then failures, and within each what can be replayed and scored lowest.
    const rank = (row) => 4 * CHANGE_ORDER[row.change] + 2 * !has(row.flags, "failed") + !row.replay;
    rows.sort((a, b) => rank(a) - rank(b) || (a.score ?? 2) - (b.score ?? 2));
  }

  function refresh() {
    const [behaviour, kind, outcome, fault] = ["behaviour", "change", "outcome", "fault"].map((name) => filters[name].value);
    const search = filters.search.value.trim().toLowerCase();
    const shown = rows.filter(
      (row) =>
        (behaviour === ALL ? !row.repeat : row.behaviour === behaviour) &&
        (!kind || (kind === "changed" ? row.change : row.change === kind)) &&
        (!outcome || (outcome === "success" ? has(row.flags, "scored") && !has(row.flags, "failed") : has(row.flags, outcome))) &&
        (!fault || has(row.flags, fault)) &&
        (!filters.replay.checked || row.replay) &&
        row.name.toLowerCase().includes(search),
    );
    pager.show(sorting.column ? sorted(shown) : shown);
    Replay.offer();
  }

  function sorted(shown) {
    const compare = (a, b) => (typeof a === "string" ? byName(a, b) : a - b);
    return shown
      .map((row) => [sorting.column.key(row), row])
      .sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : sorting.direction * compare(a, b)))
      .map(([, row]) => row);
  }

  function drawHead() {
    const heading = (column) => {
      const onclick = (event) => {
        sorting = { column, direction: sorting.column === column ? -sorting.direction : 1 };
        $("#scene-table [aria-sort]")?.removeAttribute("aria-sort");
        event.target.parentNode.ariaSort = sorting.direction > 0 ? "ascending" : "descending";
        refresh();
      };
      return el("th", { scope: "col", class: column.kind }, el("button", { class: "link", onclick }, column.title));
    };
    sorting = { column: null, direction: 1 };
    fill($("#scene-table thead"), el("tr", {}, columns().map(heading)));
  }

  function drawRows(page) {
    const cell = (row, column) => el("td", { class: column.kind, "data-label": column.label && column.title }, column.cell(row));
    const line = (row) => {
      const playable = row.replay && { class: "playable", onclick: () => getSelection().isCollapsed && play(row) };
      return el("tr", { "aria-current": row === open && "true", ...playable }, columns().map((column) => cell(row, column)));
    };
    fill($("#scene-table tbody"), page.map(line));
  }

  function play(row) {
    open = row;
    pager.reveal(row);
    Replay.open(view, row);
  }

  /** The next row that has a replay, in the table's present order, or the one before. */
  function neighbour(direction) {
    const playable = pager.items.filter((row) => row.replay);
    return playable[playable.indexOf(open) + direction];
  }

  function showOnly(behaviour, kind) {
    $("#filters").reset();
    filters.behaviour.value = behaviour;
    filters.change.value = kind;
    refresh();
    filters.change.focus({ preventScroll: true });
    $("#scenes").scrollIntoView();
  }

  /** Play a scene, or if it has no replay find it in the table. */
  function goTo(name, behaviour) {
    const row = rows.find((each) => each.name === name && (!behaviour || each.behaviour === behaviour));
    if (row?.repeat) filters.behaviour.value = row.behaviour;
    if (!row?.replay) filters.search.value = name;
    refresh();
    if (row?.replay) play(row);
    else $("#scenes").scrollIntoView();
  }

  function show(next) {
    [view, open] = [next, null];
    filters.change.parentNode.hidden = !view.comparison;
    if (!view.comparison) filters.change.value = "";
    fill(
      $("#scenes-note"),
      view.comparison && `A scene is broken if ${shortName(view.policy, view.old)} succeeds there less often than ${shortName(view.old, view.policy)}, and fixed if more often. `,
      report.has_fault
        ? "Success is reaching the goal with no at-fault collision and no off-road. TTC: time to collision. VRU: pedestrian or cyclist."
        : "Success is reaching the goal with no collision and no off-road, by PufferDrive's flags, which assign no fault.",
      view.data.outcomes.drives && " A scene has several drives: its row shows all that went wrong, how many drives failed, and their mean score.",
    );
    buildRows();
    drawHead();
    refresh();
  }

  fill(filters.behaviour, report.classes.map((behaviour) => option(behaviour, className(behaviour))));
  filters.fault.parentNode.hidden = !report.has_fault;
  if (!report.has_fault) filters.outcome.querySelector("[value=human_fails]").remove();
  $("#filters").oninput = () => view && refresh();
  $("#filters").onsubmit = (event) => event.preventDefault();
  return { show, showOnly, goTo, play, neighbour };
})();
