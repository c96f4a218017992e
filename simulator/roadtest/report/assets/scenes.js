// Which scenes broke, and which were fixed? The table, and which of its rows is open below it.
// In the address: the filters, `sort`, and the open `scene` with its `episode` and `agent`, or with `stress` its breaking point.
"use strict";

const Scenes = (() => {
  const PAGE_ROWS = 12;
  const CHANGE_ORDER = { broken: 0, fixed: 1, "": 2 };
  // `in` names the scene's class, where different scenes share a name.
  const CLOSED = { scene: null, in: null, episode: null, agent: null, stress: null };
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const pager = new Pager($("#scene-pager"), PAGE_ROWS, drawRows);
  let view, open;
  let rows = [];

  const changeChip = (kind) => kind && el("span", { class: `chip ${kind === "broken" ? "worse" : "better"}` }, kind === "broken" ? "▼ Broken" : "▲ Fixed");
  const classesOf = (row) => (SceneFilters.controls.class.value ? row.behaviour : row.classes.join(", "));
  const resultOf = ({ outcomes }, { index }) => ({
    flags: outcomes.flags[index] ?? 0,
    causes: outcomes.causes[index] ?? 0,
    attempts: outcomes.counts?.[index],
    failures: outcomes.failures?.[index],
  });
  const oldResult = (row) => resultOf(view.oldData, row);
  const cannotApply = (row) => view.policy.condition && !row.flags && el("span", { class: "muted" }, "The condition cannot apply");
  const outcomeCell = (row) => cannotApply(row) || OutcomeCells.full(resultOf(view.data, row), Attempts.known(view.data.outcomes, row.index), (attempt) => choose(row, attempt));

  function openButton(row) {
    if (!row.flags) return null;
    const [symbol, word] = row.replay ? ["▶ ", "Replay"] : ["", "Video"];
    return el("button", { class: "link", "aria-label": `${word} ${row.name}`, onclick: () => choose(row) }, symbol + word);
  }

  // `key` sorts a column, where null comes last. `label` repeats the title in the cell on a phone.
  const COLUMNS = [
    { name: "scene", title: "Scene", key: (row) => row.name, cell: (row) => row.name },
    { name: "class", title: "Class", key: classesOf, cell: classesOf },
    { name: "change", title: "Change", compared: true, key: (row) => row.change || null, cell: (row) => changeChip(row.change) },
    { name: "before", title: "Before", compared: true, label: true, key: (row) => outcomeWords(oldResult(row)), cell: (row) => OutcomeCells.brief(oldResult(row)) },
    { name: "outcome", title: "Outcome", key: outcomeWords, cell: outcomeCell },
    { name: "score", title: "Score", number: true, label: true, key: (row) => row.score, cell: (row) => row.score?.toFixed(2) },
    { name: "ttc", title: "Least TTC", number: true, judged: true, label: true, key: (row) => row.ttc, cell: (row) => row.ttc != null && `${row.ttc.toFixed(1)} s` },
    { name: "replay", title: "Replay", number: true, key: (row) => (row.replay ? 0 : null), cell: openButton },
  ];
  const columns = () => COLUMNS.filter((column) => (view.comparison || !column.compared) && (report.has_fault || !column.judged));
  const cellClass = (column) => (column.number ? `${column.name} number` : column.name);

  /** There may be 200,000, so each is made in one piece. */
  function buildRows() {
    const { scenes, data, oldData, comparison } = view;
    const [outcomes, changes, classes] = [data.outcomes, new Map(), Array(scenes.name.length).fill(null)]; // a scene's classes are kept at its first row
    for (const kind of ["fixed", "broken"]) for (const index of comparison?.[kind] ?? []) changes.set(index, kind);
    rows = [];
    scenes.name.forEach((name, index) => {
      const [flags, behaviour, original] = [outcomes.flags[index] ?? 0, scenes.behaviour[index], scenes.original[index]];
      if (!flags && !oldData?.outcomes.flags[index]) return;
      const [change, score, replay, repeat] = [changes.get(index) ?? "", outcomes.score[index], data.replays[index], classes[original] != null];
      (classes[original] ??= []).push(behaviour);
      // Until a column is chosen: changes, then failures, and within each what can be replayed and scored lowest.
      const rank = 3 * (4 * CHANGE_ORDER[change] + 2 * !has(flags, "failed") + !replay) + (score ?? 2);
      const [causes, ttc] = [outcomes.causes[index] ?? 0, outcomes.ttc[index]];
      rows.push({ index, name, behaviour, classes: classes[original], repeat, change, flags, causes, score, ttc, replay, rank });
    });
    rows.sort((a, b) => a.rank - b.rank);
  }

  /** `sort` is a column's name, after a minus for descending. */
  function sorting() {
    const asked = Address.get("sort") ?? "";
    return { column: columns().find(({ name }) => name === asked.replace(/^-/, "")), direction: asked.startsWith("-") ? -1 : 1 };
  }

  function sorted(listed, { column, direction }) {
    if (!column) return listed;
    const compare = (a, b) => (typeof a === "string" ? byName(a, b) : a - b);
    return listed
      .map((row) => [column.key(row), row])
      .sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : direction * compare(a, b)))
      .map(([, row]) => row);
  }

  function drawHead(order) {
    const heading = (column) => {
      const direction = order.column === column && (order.direction > 0 ? "ascending" : "descending");
      const onclick = () => {
        Address.push({ sort: (direction === "ascending" ? "-" : "") + column.name });
        refresh();
      };
      const button = el("button", { class: "link", "data-focus": `sort ${column.name}`, onclick }, column.title);
      return el("th", { scope: "col", class: cellClass(column), "aria-sort": direction }, button);
    };
    keepingFocus(() => fill($("#scene-table thead"), el("tr", {}, columns().map(heading))), SceneFilters.controls.class);
  }

  function refresh() {
    const order = sorting();
    drawHead(order);
    pager.show(sorted(rows.filter(SceneFilters.rowTest()), order));
    Replay.offer(place());
  }

  function drawRows(page) {
    const cell = (row, column) => el("td", { class: cellClass(column), "data-label": column.label && column.title }, column.cell(row));
    const line = (row) => {
      // A drag across the row selects its text. Text that is selected elsewhere does not matter.
      let pressed;
      const onclick = (event) => {
        const dragged = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 5;
        if (!dragged && !event.target.closest("button, details")) choose(row);
      };
      const attributes = { "aria-current": row === open && "true", onmousedown: (event) => (pressed = event), onclick };
      return el("tr", attributes, columns().map((column) => cell(row, column)));
    };
    const lines = page.map(line);
    fill($("#scene-table tbody"), lines);
    page.forEach((row, k) => Attempts.known(view.data.outcomes, row.index) ?? complete(row, lines[k].querySelector(".outcome")));
  }

  function complete(row, cell) {
    Attempts.fetch(view.data.outcomes, row.index).then(
      () => cell.isConnected && fill(cell, outcomeCell(row)),
      (error) => showProblem(error.message),
    );
  }

  /** The open breaking point's place among them all, and the rows of those before and after it. */
  function placeOfFind(find) {
    const finds = Robustness.findsOf(view);
    const at = finds.indexOf(find);
    const [before, after] = [finds[at - 1], finds[at + 1]].map((other) => other && rows.find(({ index }) => index === other.row));
    return { number: at + 1, total: finds.length, before, after, stress: "yes" };
  }

  /** The open row's place among the listed rows that have a replay, and the replays before and after it. */
  function place() {
    const find = open && Robustness.addressedFind(view, open);
    if (find) return placeOfFind(find);
    const listed = pager.items.filter((row) => row.replay || row.classes === open?.classes);
    const at = listed.findIndex((row) => row.classes === open?.classes); // a scene's rows share that list
    const total = listed.filter((row) => row.replay).length;
    return { number: open?.replay ? at + 1 : 0, total, before: listed[at - 1], after: listed[at + 1] };
  }

  function addressedRow() {
    const [name, behaviour] = [Address.get("scene"), Address.get("in") ?? SceneFilters.controls.class.value];
    const named = name == null ? [] : rows.filter((row) => row.name === name);
    return named.find((row) => row.behaviour === behaviour) ?? named[0];
  }

  /** Open a row, at an attempt or else at its most telling one. */
  function choose(row, attempt) {
    const isAmbiguous = rows.some((other) => other.name === row.name && other.classes !== row.classes);
    const { episode, agent, stress } = attempt ?? {};
    Address.push({ policy: view.policy.policy, scene: row.name, in: isAmbiguous && row.behaviour, episode, agent, stress });
    openAddressed(true);
  }

  /** `insist` brings a replay into view that is open already. */
  function openAddressed(insist) {
    open = addressedRow();
    if (open) Replay.open(view, open, insist);
    else Replay.close();
    if (open) pager.reveal(open);
    Replay.offer(place());
    const find = open && Robustness.addressedFind(view, open);
    if (find) Robustness.reveal(find);
    else if (open && Address.get("stress")) showProblem(`The link names a breaking point in ${open.name}, which ${view.policy.policy} does not have.`);
    if (!open && Address.get("scene")) showProblem(`The link names the scene ${Address.get("scene")}, which ${view.policy.policy} did not drive.`);
  }

  /** The changes to the address that show just these filters, and perhaps a `scene`. */
  const only = (changes) => ({ ...SceneFilters.NONE, ...CLOSED, ...changes });

  /** Follow such changes, and go to the replay or the table. */
  async function go(changes) {
    await Address.go(only(changes));
    if (changes.scene) return openAddressed(true);
    SceneFilters.controls.class.focus({ preventScroll: true });
    $("#scenes").scrollIntoView();
  }

  function drawNote() {
    fill(
      $("#scenes-note"),
      view.comparison && `A scene is broken if ${shortName(view.policy, view.old)} succeeds there less often than ${shortName(view.old, view.policy)}, and fixed if more often. `,
      report.has_fault
        ? "Success is reaching the goal with no at-fault collision and no off-road. TTC: time to collision."
        : "Success is reaching the goal with no collision and no off-road, by PufferDrive's flags, which assign no fault and name only the first object hit.",
      view.data.outcomes.counts && " A row counts over the scene's episodes and agents, and gives their mean score.",
    );
  }

  function show(next) {
    if (next !== view) {
      view = next;
      buildRows();
      drawNote();
    }
    SceneFilters.read(view);
    open = addressedRow();
    refresh();
    openAddressed(false);
  }

  SceneFilters.onChange(() => view && refresh());
  return { CLOSED, show, only, go, choose };
})();
