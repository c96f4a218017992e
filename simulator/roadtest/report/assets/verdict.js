// Did the policy get better or worse, in which class, and how sure is that?
"use strict";

const Verdict = (() => {
  const LEAST_COLUMN = 150; // pixels for one metric, below which each class becomes a block
  const OTHER_COLUMNS = 390;
  const gated = report.gated.map((name) => metricNamed.get(name));
  let shown;

  function show(view) {
    if (view === shown) return;
    shown = view;
    const hasAnswers = (view.comparison ? view.difference : view.summary)(ALL, "success")?.n > 0;
    keepingFocus(() => {
      for (const part of [Menus, Headline, ...(hasAnswers ? [Where, Findings] : [])]) part.show(view);
      showTable(view);
    }, $("#headline"));
    $("#answers").hidden = !hasAnswers;
    fill($("#verdict-note"), view.comparison ? comparedNote(view) : "Each bar is a 95% interval over scenes.");
    for (const { label, caveat } of gated) if (caveat) $("#verdict-note").append(` ${label}: ${caveat}`);
    if (report.missing_reference) $("#verdict-note").append(` The reference ${report.missing_reference} is not among these results.`);
  }

  function fitTable() {
    $("#verdicts").classList.toggle("blocks", $("#by-class").clientWidth < Math.max(700, OTHER_COLUMNS + LEAST_COLUMN * gated.length));
  }

  function showTable(view) {
    const sizeOf = (behaviour) => (view.comparison ? view.difference : view.summary)(behaviour, "success")?.n ?? 0;
    const cells = gated.map((metric) => (view.comparison ? differenceCells : valueCells)(view, metric));
    const head = el(
      "tr",
      {},
      el("th", { scope: "col", class: "name" }, "Class"),
      el("th", { scope: "col", class: "number" }, "Scenes"),
      gated.map((metric) => el("th", { scope: "col", class: "metric", title: metric.description }, metric.label)),
      view.comparison && el("th", { scope: "col", class: "changes" }, "Changed"),
    );
    const row = (behaviour) =>
      el(
        "tr",
        { class: behaviour === ALL && "all" },
        el("th", { scope: "row", class: "name" }, classLink(view, behaviour)),
        el("td", { class: "number" }, count(sizeOf(behaviour))),
        sizeOf(behaviour)
          ? gated.map((metric, k) => el("td", { "data-label": metric.label }, el("div", { class: "cell" }, cells[k](behaviour) ?? el("small", {}, "Does not apply"))))
          : el("td", { colspan: gated.length, class: "muted" }, view.comparison ? "No scene was scored by both" : "No scene was scored"),
        view.comparison && el("td", { class: "changes" }, sizeOf(behaviour) > 0 && changeLinks(view, behaviour)),
      );
    fill($("#verdicts"), el("thead", {}, head), el("tbody", {}, report.classes.map(row)));
  }

  /** A function from a class to its cell. The classes of one metric share a scale. */
  function differenceCells(view, metric) {
    const ends = view.differences.filter((row) => row.metric === metric.name).flatMap((row) => [row.difference, row.ci_low, row.ci_high]);
    const reach = Math.max(2 * report.tolerance, 1e-6, ...ends.map(Math.abs));
    return (behaviour) => {
      const row = view.difference(behaviour, metric.name);
      if (!row?.n) return null;
      const figures = el(
        "span",
        { class: "figures" },
        beforeAndAfter(metric, row),
        el("small", { title: "The change and its 95% interval" }, change(metric, row.difference), " ", row.ci_low != null && el("span", {}, `(${range(metric, row, signed)})`)),
      );
      const bar = intervalBar(row.difference, row, [-reach, reach], VERDICT_CHIPS[row.verdict][0], report.tolerance);
      const verdict = el("span", { class: "verdict" }, verdictChip(row.verdict), el("small", {}, chance(row.p_adjusted)));
      return el("div", { class: "finding" }, verdict, bar, figures);
    };
  }

  function valueCells(view, metric) {
    const rows = report.classes.map((behaviour) => view.summary(behaviour, metric.name)).filter(Boolean);
    const scale = extent([0, ...rows.flatMap((row) => [row.mean, row.ci_low, row.ci_high])]);
    return (behaviour) => {
      const row = view.summary(behaviour, metric.name);
      if (!row?.n) return null;
      const human = row.human_mean != null && el("small", {}, `human ${amount(metric, row.human_mean)}`);
      const figures = el("span", { class: "figures" }, estimate(metric, row), human);
      return el("div", { class: "finding alone" }, intervalBar(row.mean, row, scale, "value"), figures);
    };
  }

  function changeLinks(view, behaviour) {
    const row = view.difference(behaviour, "success");
    return ["broken", "fixed"].map((kind) =>
      row[kind]
        ? scenesLink(view, behaviour, kind, {}, `${count(row[kind])} ${kind}`)
        : el("span", { class: "muted" }, `0 ${kind}`),
    );
  }

  function comparedNote(view) {
    const unpaired = view.difference(ALL, "success")?.unpaired;
    return [
      `Bars are 95% intervals of the change, paired by scene. Better or worse means p ≤ 0.05 and a change beyond the tolerance of ${report.tolerance} (shaded). `,
      "“Can’t tell” means too few scenes to confirm a change or to rule one out. Only p is corrected for the number of tests, so a bar can clear zero without a verdict.",
      unpaired > 0 && ` Scored for only one of the two, and so left out: ${plural(unpaired, "scene")}.`,
    ];
  }

  fitTable();
  onWidthChange($("#by-class"), fitTable);
  return { show };
})();
