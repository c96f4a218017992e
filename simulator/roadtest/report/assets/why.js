// Why does it fail? Every cause beside the old policy's count, and the whole explanation.
"use strict";

const Why = (() => {
  const PARTS = { Crashes: ["impact", "unpenalised"], Habits: ["habit"], "Where failures gather": ["gathering"] };
  let shown;

  const episodesByCause = (data) => new Map((data.why.causes ? rowsOf(data.why.causes) : []).map((row) => [row.failure_cause, row.episodes]));

  /** Where one side scored scenes that the other did not, their totals would mislead. */
  function pairedScenesByCause({ data, oldData, scenes }, { outcomes }) {
    const counts = new Map();
    outcomes.causes.forEach((bits, row) => {
      if (!bits || scenes.original[row] !== row || !data.outcomes.flags[row] || !oldData.outcomes.flags[row]) return;
      for (const { name } of causesIn(bits)) counts.set(name, (counts.get(name) ?? 0) + 1);
    });
    return counts;
  }

  /** The finding's own example, or in a policy that was not explained, the worst replay with the cause. */
  function causeReplay(view, cause) {
    const example = Findings.replay(view, Findings.ofKind(view, "cause").find((finding) => finding.cause === cause));
    if (example) return example;
    const rows = Object.keys(view.data.replays).filter((row) => view.data.outcomes.causes[row] & causeBit(cause));
    const row = worstReplayed(view.data, rows);
    return row != null && replayLink({ ...sceneAt(view, row), cause }, view.scenes.name[row]);
  }

  function causeTable(view) {
    const { n, unpaired } = view.difference(ALL, "success") ?? {};
    const isPaired = n > 0 && unpaired > 0;
    const [own, old] = [view.data, view.oldData].map((data) => (!data ? new Map() : isPaired ? pairedScenesByCause(view, data) : episodesByCause(data)));
    const failures = (counts, { name }) => counts.get(name) ?? 0;
    const causes = report.causes.filter(({ name }) => own.has(name) || old.has(name));
    if (!causes.length) return el("p", {}, !isPaired && view.summary(ALL, "success")?.mean < 1 ? "These results do not hold causes. Run the pipeline again." : "No episode failed.");
    causes.sort((a, b) => failures(own, b) - failures(own, a) || failures(old, b) - failures(old, a));
    const most = Math.max(...causes.flatMap((cause) => [failures(own, cause), failures(old, cause)]));
    const bar = (counts, cause) => el("i", { class: counts === old && "old", style: `width: ${(100 * failures(counts, cause)) / most}%` });
    const sides = view.old ? [old, own] : [own];
    const line = (cause) =>
      el(
        "tr",
        {},
        el("th", { scope: "row" }, own.has(cause.name) ? goLink({ policy: view.policy.policy, cause: cause.name }, {}, capital(cause.label)) : capital(cause.label)),
        sides.map((counts) => el("td", { class: "number" }, count(failures(counts, cause)))),
        el("td", { class: "share", "aria-hidden": "true" }, sides.map((counts) => bar(counts, cause))),
        el("td", { class: "number" }, own.has(cause.name) && causeReplay(view, cause.name)),
      );
    const headings = (view.old ? roles(view).reverse() : ["Count"]).map((role) => el("th", { scope: "col", class: "number" }, role));
    const head = el("tr", {}, el("th", { scope: "col" }, isPaired ? `Of the ${plural(n, "scene")} that both scored` : "Failed episodes"), headings, el("td", { class: "share" }), el("td"));
    return el("table", {}, el("thead", {}, head), el("tbody", {}, causes.map(line)));
  }

  function findings(view) {
    const part = (title, ...content) => el("div", {}, el("h3", {}, title), content);
    const command = () => commandBox("explain", [view.policy.policy], [...(view.old ? ["--against", view.old.policy] : []), "--results", report.results]);
    if (!view.data.why.findings) return part("Findings", el("p", {}, "The page explains each run's newest and best checkpoints, and some others. For this one:"), command());
    const shifts = Findings.shifts(view);
    const shifted = () => (shifts.length ? Findings.inFull(view, shifts) : el("p", {}, Findings.NO_SHIFT));
    return [
      view.old && part("Shifts", shifts ? shifted() : [el("p", {}, "For what shifted between these two:"), command()]),
      Object.entries(PARTS).map(([title, kinds]) => {
        const own = Findings.ofKind(view, ...kinds);
        return own.length > 0 && part(title, Findings.inFull(view, own));
      }),
    ];
  }

  function show(view) {
    if (view === shown) return;
    shown = view;
    $("#why").hidden = $("nav [href='#why']").hidden = !(view.summary(ALL, "success")?.n > 0);
    fill($("#causes"), causeTable(view));
    fill($("#findings"), findings(view));
    Moved.show(view);
  }

  return { show };
})();
