// The metrics beyond the gated ones that changed. They often say why those did.
"use strict";

const Moved = (() => {
  const MOST_SHOWN = 4;

  /** A change against its own uncertainty, which is one scale for metrics of any unit. */
  const strength = (row) => Math.abs(row.difference) / (row.ci_high - row.ci_low);

  /** One metric's change over all scenes, or else in its clearest class and which others share it. */
  function entry(view, rows) {
    const metric = metricNamed.get(rows[0].metric);
    const overall = rows.find((row) => row.behaviour === ALL);
    const [first, ...others] = rows.map((row) => classLink(view, row.behaviour, row.verdict));
    return el(
      "li",
      { title: `${metric.description} ${chance((overall ?? rows[0]).p_adjusted)}` },
      el("button", { class: "link", onclick: () => Training.showMetric(metric.name) }, metric.label),
      el(
        "small",
        {},
        ` ${beforeAndAfter(metric, overall ?? rows[0])}`,
        !overall && [" in ", first, others.length > 0 && [", also in ", Headline.listed(others)]],
        metric.caveat && `. ${metric.caveat}`,
      ),
    );
  }

  /** The metrics that came out as `verdict`, strongest first. */
  function part(view, verdict) {
    const moved = view.differences.filter((row) => !row.gated && row.verdict === verdict).sort((a, b) => strength(b) - strength(a));
    const names = [...new Set(moved.map((row) => row.metric))];
    const entries = names.map((name) => entry(view, moved.filter((row) => row.metric === name)));
    const showAll = () => fill(list, entries).children[MOST_SHOWN].firstChild.focus();
    const more = entries.length > MOST_SHOWN && el("li", {}, el("button", { class: "link more", onclick: showAll }, `${entries.length - MOST_SHOWN} more`));
    const list = el("ul", {}, entries.slice(0, MOST_SHOWN), more);
    return entries.length > 0 && el("div", {}, el("p", { class: verdict }, `${MARKS[verdict]} Also ${verdict}`), list);
  }

  const gatedOnly = ({ old, policy }) => [
    el("p", {}, "For this pair the page has only the gated metrics. For another:"),
    commandBox("compare", [old.policy, policy.policy], ["--metric", "METRIC", "--results", report.results]),
  ];

  function show(view) {
    $("#moved").parentNode.hidden = !(view.difference(ALL, "success")?.n > 0);
    if (!view.comparison) return;
    const parts = view.comparison.workedOut ? [gatedOnly(view)] : [part(view, "worse"), part(view, "better")].filter(Boolean);
    fill($("#moved"), parts.length ? parts : el("p", {}, "No other metric clearly changed."));
  }

  return { show };
})();
