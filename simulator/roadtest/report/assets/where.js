// Where did it get worse? Every such class, each one click from its broken scenes and from a replay.
"use strict";

const Where = (() => {
  const MOST_HINTS = 3;
  const gated = report.gated.map((name) => metricNamed.get(name));

  /** For each class with this verdict, the row of the first gated metric that has it. The largest change comes first. */
  function findings(view, verdict) {
    const firstIn = (behaviour) => gated.map((metric) => view.difference(behaviour, metric.name)).find((row) => row?.verdict === verdict);
    const rows = report.classes.map(firstIn).filter(Boolean);
    const rank = (row) => (row.behaviour === ALL ? -1 : report.gated.indexOf(row.metric));
    return rows.sort((a, b) => rank(a) - rank(b) || Math.abs(b.difference) - Math.abs(a.difference));
  }

  /** A link to the replay of the class's broken scene with the lowest score, if one has a replay. */
  function worstBroken(view, behaviour) {
    const { scenes, data, comparison } = view;
    const row = worstReplayed(data, comparison.broken.filter((each) => behaviour === ALL || scenes.behaviour[each] === behaviour));
    return row != null && replayLink({ ...sceneAt(view, row), class: behaviour !== ALL && behaviour, change: "broken" }, `a broken scene of ${className(behaviour)}`);
  }

  function line(view, row) {
    const [metric, success] = [metricNamed.get(row.metric), view.difference(row.behaviour, "success")];
    return el(
      "li",
      {},
      el("span", { class: "place" }, row.verdict === "worse" && el("span", { class: "worse" }, `${MARKS.worse} `), classLink(view, row.behaviour)),
      el("small", { class: "figure" }, `${metric.label} `, el("span", {}, beforeAndAfter(metric, row))),
      el("small", { class: "number" }, success?.n > 0 && `${count(success.broken)} of ${count(success.n)} broke`),
      el("span", { class: "number" }, worstBroken(view, row.behaviour)),
    );
  }

  /** Without a verdict, the classes in which the largest share of scenes broke. */
  function hints(view) {
    const rows = view.differences.filter((row) => row.metric === "success" && row.behaviour !== ALL && row.broken > 0);
    return rows.sort((a, b) => b.broken / b.n - a.broken / a.n).slice(0, MOST_HINTS);
  }

  function betterLine(view, metric, rows) {
    const classes = Headline.listed(rows.map((row) => classLink(view, row.behaviour, "better")));
    return rows.length > 0 && el("p", {}, el("span", { class: "better" }, `${MARKS.better} ${metric.label}`), ": better in ", classes, ".");
  }

  /** With nothing to compare with: where its failures gather. */
  function showAlone(view) {
    const gatherings = Findings.ofKind(view, "gathering");
    const none = view.data.why.findings?.length && view.data.why.causes ? "Its failures gather in no kind of scene more than chance explains." : "Each class is below.";
    fill($("#where"), gatherings.length ? Findings.inBrief(view, gatherings) : el("p", {}, none));
  }

  function show(view) {
    if (!view.comparison) return showAlone(view);
    const [worse, better] = [findings(view, "worse"), findings(view, "better").filter((row) => row.behaviour !== ALL)];
    const inClasses = worse.some((row) => row.behaviour !== ALL);
    const hinted = inClasses ? [] : hints(view);
    const list = (rows) => rows.length > 0 && el("ul", { class: "classes" }, rows.map((row) => line(view, { ...row, verdict: rows === worse && "worse" })));
    fill(
      $("#where"),
      list(worse),
      !inClasses && el("p", {}, "No class is clearly worse.", hinted.length > 0 && " Scenes broke most often in these:"),
      list(hinted),
      gated.map((metric) => betterLine(view, metric, better.filter((row) => row.metric === metric.name))),
    );
  }

  return { show };
})();
