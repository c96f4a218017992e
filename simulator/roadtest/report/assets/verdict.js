// 1. Did the policy get better or worse, in which class, and how sure is that?
"use strict";

const Verdict = (() => {
  const MOST_NAMED = 3;
  const MOST_MOVED = 4;
  const gated = report.gated.map((name) => metricNamed.get(name));

  function show(view) {
    const [tone, title, detail] = view.comparison ? comparedHeadline(view) : loneHeadline(view);
    const sentences = [detail, otherComparison(view), bestOfRun(view.policy), leftOut()].filter(Boolean);
    fill($("#headline"), el("h3", {}, title), el("p", {}, sentences.map((sentence) => [sentence, " "]))).className = tone;
    showRuns(view);
    showTable(view);
    fill($("#moved"), alsoMoved(view, "worse"), alsoMoved(view, "better"));
    fill($("#verdict-note"), view.comparison ? comparedNote(view) : "Each bar is a 95% interval over scenes.");
    for (const { label, caveat } of gated) if (caveat) $("#verdict-note").append(` ${label}: ${caveat}`);
    if (report.missing_reference) $("#verdict-note").append(` The reference ${report.missing_reference} is not among these results.`);
  }

  /** Where the gated metrics came out as `verdict`: in the scenes as a whole, and in which classes. */
  function places(view, verdict) {
    const found = view.differences.filter((row) => row.gated && row.verdict === verdict).map((row) => row.behaviour);
    const classes = [...new Set(found)].filter((behaviour) => behaviour !== ALL);
    const named = classes.length > MOST_NAMED ? `${classes.length} classes` : lists.format(classes);
    return [found.includes(ALL) && "overall", named && `in ${named}`].filter(Boolean).join(named.includes(" and ") ? ", and " : " and ");
  }

  /** Which gated metrics came out as `verdict`, for when they disagree about a class. */
  function measures(view, verdict) {
    const found = gated.filter((metric) => view.differences.some((row) => row.metric === metric.name && row.verdict === verdict));
    return `on ${lists.format(found.map((metric) => metric.label.toLowerCase()))}`;
  }

  function disagree(view) {
    const says = (behaviour, verdict) => gated.some((metric) => view.difference(behaviour, metric.name)?.verdict === verdict);
    return report.classes.some((behaviour) => says(behaviour, "worse") && says(behaviour, "better"));
  }

  function comparedHeadline(view) {
    const subject = view.policy.checkpoint_step == null ? view.policy.policy : `Checkpoint ${count(view.policy.checkpoint_step)}`;
    const object = shortName(view.old, view.policy);
    const [worse, better] = ["worse", "better"].map((verdict) => (disagree(view) ? measures : places)(view, verdict));
    const overall = view.difference(ALL, "success");
    const detail = overall?.n
      ? `Of ${plural(overall.n, "scene")}, ${count(overall.broken)} broke and ${count(overall.fixed)} ${overall.fixed === 1 ? "was" : "were"} fixed.`
      : "The two have no scored scene in common.";
    if (worse) return ["worse", `${subject} is worse than ${object} ${worse}${better && `, but better ${better}`}`, detail];
    if (better) return ["better", `${subject} is better than ${object} ${better}`, detail];
    if (view.comparison.verdict !== TOO_FEW) return ["", `${subject} is no different from ${object}`, detail];
    if (report.gated.length && report.gated.every((name) => view.difference(ALL, name)?.verdict === "no change")) {
      return ["", `${subject} is no different from ${object} overall`, `${detail} Some classes have too few scenes to tell.`];
    }
    return ["", `Too few scenes to tell ${shortName(view.policy, view.policy)} from ${object}`, detail];
  }

  function loneHeadline({ policy, summary }) {
    const success = summary(ALL, "success");
    if (!success?.n) return ["", `No scene was scored for ${policy.policy}`, "The reasons are in section 5."];
    const title = `${policy.policy} succeeds in ${amount(metricNamed.get("success"), success.mean)} of ${plural(success.n, "scene")}`;
    if (policy.kind === "baseline") {
      const trained = report.policies.some((each) => each.kind !== "baseline");
      return ["", title, trained ? "Baselines are not compared." : "There is no checkpoint yet, so these are the baselines."];
    }
    return ["", title, "It has no earlier checkpoint to be compared with. The setting compare.reference names a policy to use instead."];
  }

  /** A run can drift below its reference in steps that are each too small to count. */
  function otherComparison(view) {
    const other = view.data.comparisons.find((each) => each.old !== view.comparison.old && MARKS[each.verdict]);
    if (!other) return "";
    const text = `It is ${other.verdict} than ${shortName(report.policies[other.old], view.policy)} (${other.against}).`;
    return el("button", { class: "link", onclick: () => select(view.index, other.against) }, text);
  }

  function bestOfRun(policy) {
    const best = report.best.find((row) => row.run === policy.run && row.variant === policy.variant);
    if (!best || best.candidates < 2 || !best.n) return "";
    const metric = metricNamed.get(best.metric);
    return `The run's best is checkpoint ${count(best.checkpoint_step)}: ${metric.label.toLowerCase()} ${estimate(metric, best)} on ${plural(best.n, "held-out scene")}.`;
  }

  function leftOut() {
    const scenes = report.record.excluded_scenes;
    return scenes > 0 && el("a", { href: "#record" }, `${plural(scenes, "scene")} left out.`);
  }

  /** The other metrics that came out as `verdict`, which often say why the gated ones did. */
  function alsoMoved(view, verdict) {
    const entry = (metric) => {
      const found = view.differences.filter((row) => row.metric === metric.name && !row.gated && row.verdict === verdict);
      const row = found.find((each) => each.behaviour === ALL) ?? found[0];
      if (!row) return [];
      const figures = `${beforeAndAfter(metric, row)}${row.behaviour === ALL ? "" : ` in ${row.behaviour}`}`;
      const title = `${metric.description} ${chance(row.p_adjusted)}`;
      return el("button", { title, onclick: () => Training.showMetric(metric.name) }, `${metric.label} `, el("small", {}, figures, metric.caveat && `. ${metric.caveat}`));
    };
    const [entries, line] = [report.metrics.flatMap(entry), el("div")];
    const more = entries.length > MOST_MOVED && el("button", { class: "link", onclick: () => list(entries) }, `${entries.length - MOST_MOVED} more`);
    const list = (...shown) => fill(line, el("small", { class: verdict }, `Also ${verdict}`), shown);
    return entries.length > 0 && list(entries.slice(0, MOST_MOVED), more);
  }

  function showRuns(view) {
    const focused = [...$("#runs").children].indexOf(document.activeElement);
    const button = (policy) =>
      el(
        "button",
        { "aria-pressed": String(policy === view.policy), onclick: () => select(report.policies.indexOf(policy)) },
        shortName(policy),
        policy.verdict && verdictChip(policy.verdict),
      );
    fill($("#runs"), newest.map(button)).hidden = newest.length < 2;
    $("#runs").children[focused]?.focus();
  }

  function showTable(view) {
    const sizeOf = (behaviour) => (view.comparison ? view.difference : view.summary)(behaviour, "success")?.n ?? 0;
    const cells = gated.map((metric) => (view.comparison ? differenceCells : valueCells)(view, metric));
    const head = el(
      "tr",
      {},
      el("th", { scope: "col" }, "Class"),
      el("th", { scope: "col", class: "number" }, "Scenes"),
      gated.map((metric) => el("th", { scope: "col", class: "metric", title: metric.description }, metric.label)),
      view.comparison && el("th", { scope: "col" }, "Changed"),
    );
    const row = (behaviour) =>
      el(
        "tr",
        { class: behaviour === ALL && "all" },
        el("th", { scope: "row", class: "name" }, className(behaviour)),
        el("td", { class: "number" }, count(sizeOf(behaviour))),
        sizeOf(behaviour)
          ? gated.map((metric, k) => el("td", { "data-label": metric.label }, cells[k](behaviour) ?? el("small", {}, "Does not apply")))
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
        el("small", { title: "The change and its 95% interval" }, change(metric, row.difference), row.ci_low != null && ` (${range(metric, row, signed)})`),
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
        ? el("button", { class: "link", onclick: () => Scenes.showOnly(behaviour, kind) }, `${count(row[kind])} ${kind}`)
        : el("span", { class: "muted" }, `0 ${kind}`),
    );
  }

  function comparedNote(view) {
    const unpaired = view.difference(ALL, "success")?.unpaired;
    return [
      view.comparison.warning && el("b", {}, view.comparison.warning, " "),
      `Bars are 95% intervals of the change, paired by scene. Better or worse means p ≤ 0.05 and a change beyond the tolerance of ${report.tolerance} (shaded). `,
      "“Can’t tell” means too few scenes to confirm a change or to rule one out. Only p is corrected for the number of tests, so a bar can clear zero without a verdict.",
      unpaired > 0 && ` Scored for only one of the two, and so left out: ${plural(unpaired, "scene")}.`,
    ];
  }

  // A checkpoint that failed may be the newest, and then the verdict is about an older one.
  const failed = report.record.excluded_policies;
  fill($("#unscored"), `Could not be evaluated: ${listOf(failed, MOST_NAMED)}. `, el("a", { href: "#record" }, "See why")).hidden = !failed.length;
  return { show };
})();
