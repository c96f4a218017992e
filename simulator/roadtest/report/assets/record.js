// What was left out and why, and with which settings and versions all this was made.
"use strict";

const Record = (() => {
  const PAGE_ROWS = 10;
  const { record } = report;

  function listExcluded(columns) {
    const who = (row) => (row.policies === 0 ? "All" : row.policies === 1 ? row.policy : `${count(row.policies)} policies`);
    const rows = rowsOf(columns).map((row) => [row.scene ?? "All", row.behaviour ?? "All", who(row), row.reason]);
    const draw = (page) => fillTable($("#excluded-table"), ["Scene", "Class", "Policy", "Reason"], page);
    const pager = new Pager($("#excluded-pager"), PAGE_ROWS, draw);
    $("#excluded-search").oninput = (event) => {
      const search = event.target.value.trim().toLowerCase();
      pager.show(rows.filter((cells) => cells.join("\n").toLowerCase().includes(search)));
    };
    pager.show(rows);
    $("#excluded .controls").hidden = rows.length <= PAGE_ROWS;
    $("#excluded").hidden = false;
  }

  function show() {
    const left = [
      record.excluded_scenes && plural(record.excluded_scenes, "scene"),
      record.excluded_policies.length && plural(record.excluded_policies.length, "policy", "policies"),
    ].filter(Boolean);
    fill($("#excluded-title"), record.excluded ? `Left out: ${lists.format(left)}` : "Nothing was left out.");
    if (record.excluded) latestOnly(load, listExcluded)(record.excluded);

    $("#notes").hidden = !record.notes.length;
    fillTable($("#notes table"), ["Note", "Scenes", "For example"], record.notes.map(([note, n, scene]) => [note, count(n), scene]));
    fillTable(
      $("#policies table"),
      ["Policy", "Dialect", "File", "SHA-256"],
      report.policies.filter(({ condition }) => !condition).map((policy) => [policy.policy, policy.dialect, policy.path, el("span", { title: policy.sha256 }, policy.sha256?.slice(0, 12))]),
    );
    fill($("#settings pre"), record.settings);
    const versions = record.versions.map(([name, version]) => `${name} ${version}`);
    fill($("#versions"), versions.length > 0 && `Made with ${lists.format(versions)}.`);
  }

  return { show };
})();
