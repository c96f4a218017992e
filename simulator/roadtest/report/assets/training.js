// How does each class develop over training, beside the human and the baselines?
"use strict";

const Training = (() => {
  const COLOURS = 6;
  const RUN_DASHES = [[], [7, 3], [2, 2], [9, 2, 2, 2]];
  const LEVEL_DASHES = [[2, 3], [9, 4], [7, 3, 2, 3]];
  const MOST_BANDS = 3; // with more curves than this, only the chosen one shows its interval
  const MOST_DOTS = 20;
  const HUMAN = "Human";

  const runs = [...new Set(report.policies.map((policy) => policy.series).filter(Boolean))];
  const hasCurves = new Set(report.policies.filter((policy) => policy.series).map((policy) => policy.position)).size > 1;
  const bests = new Set([...report.policies.keys()].filter((index) => isBest(report.policies[index])));
  let view, metric, values, switchedOff;

  // In the address: `metric`, `lines`, and in `hide` the lines that are switched off, one to a line of text.
  let drawnFor;
  const addressed = () => ["metric", "lines", "hide"].map(Address.get);

  const refresh = latestOnly(
    async () => {
      const [name, lines, hide] = addressed();
      const chosen = metricNamed.get(name) ?? metricNamed.get(report.gated[0]) ?? report.metrics[0];
      $("#metric").value = chosen.name;
      $("#lines").value = lines === "groups" ? lines : "runs";
      switchedOff = new Set(hide?.split("\n"));
      drawnFor = JSON.stringify(addressed());
      return [chosen, await load(chosen.file)];
    },
    ([chosen, content]) => {
      metric = chosen;
      values = { policies: rowsOf(content.policies), groups: rowsOf(content.groups) };
      $("#lines").parentNode.hidden = !values.groups.length;
      keepingFocus(drawLegend, $("#metric"));
      draw();
    },
  );

  function pick(changes) {
    Address.push(changes);
    refresh();
  }

  const byGroup = () => $("#lines").value === "groups" && values.groups.length > 0;
  const groupName = ({ group, variant }) => (variant ? `${group}@${variant}` : group);
  // Runs may differ in the length of an epoch, so checkpoint numbers only stand in where agent steps are unknown.
  const byAgentSteps = () => (byGroup() ? values.groups : report.policies.filter((policy) => policy.series)).every((each) => each.agent_steps != null);
  const curveLook = (k) => ({ colour: `run-${k % COLOURS}`, dash: RUN_DASHES[k % RUN_DASHES.length] });

  /** The policy that a point is worse than, under the same choice of comparison as the headline's. */
  function worseThan(policy, row) {
    if (policy === view.policy) return view.difference(row.behaviour, metric.name)?.verdict === "worse" && view.old;
    const stored = storedComparison(policy, view.against);
    return stored && row[`below_${stored.against}`] && report.policies[stored.old];
  }

  const isCurrent = (point) => (point.policy == null ? point.position === view.policy.position : point.policy === view.index);

  /** The lines that follow training, each with its points in every class. */
  function curves() {
    const alongAgentSteps = byAgentSteps();
    const placed = (row, name, position, agentSteps) => ({ ...row, name, position, agent_steps: agentSteps, step: alongAgentSteps ? agentSteps : position });
    const ofPolicy = (row, policy) => ({ ...placed(row, policy.series, policy.position, policy.agent_steps), worseThan: worseThan(policy, row) });
    const points = byGroup()
      ? values.groups.map((row) => placed(row, groupName(row), row.checkpoint_step, row.agent_steps))
      : values.policies.map((row) => ofPolicy(row, report.policies[row.policy]));
    const names = byGroup() ? [...new Set(points.map((point) => point.name))] : runs;
    return names.map((name, k) => ({
      name,
      look: curveLook(k),
      chosen: name === (byGroup() ? groupName(view.policy) : view.policy.series),
      points: points.filter((point) => point.name === name).sort((a, b) => a.step - b.step),
    }));
  }

  /** The lines that stay level: the human, the baselines and policies that have no step. */
  function levels() {
    const own = values.policies.filter((row) => row.policy === view.index && row.human_mean != null);
    const human = own.map((row) => ({ behaviour: row.behaviour, n: row.n, mean: row.human_mean }));
    const found = report.policies.flatMap((policy, index) =>
      policy.series || policy.condition ? [] : { name: policy.policy, policy, points: values.policies.filter((row) => row.policy === index) },
    );
    let [baselines, others] = [0, runs.length];
    for (const level of found) {
      level.look =
        level.policy.kind === "baseline"
          ? { colour: "faint", dash: LEVEL_DASHES[baselines++ % LEVEL_DASHES.length], thin: true }
          : { ...curveLook(others++), thin: true };
    }
    // Replaying the log is the human's drive again, and would only hide that line.
    const sameAsHuman = (level) =>
      level.name === "log_replay" && human.length > 0 &&
      human.every((row) => level.points.some((point) => point.behaviour === row.behaviour && point.mean === row.mean));
    return [
      ...(human.length ? [{ name: HUMAN, look: { colour: "human", thin: true }, points: human }] : []),
      ...found.filter((level) => !sameAsHuman(level)),
    ];
  }

  function drawLegend() {
    const entry = ({ name, look }) => {
      const onchange = (event) => {
        switchedOff[event.target.checked ? "delete" : "add"](name);
        pick({ hide: [...switchedOff].join("\n") });
      };
      return el("label", {}, el("input", { type: "checkbox", "data-focus": `line ${name}`, checked: !switchedOff.has(name), onchange }), swatch(look), name);
    };
    fill($("#legend"), hasCurves && [...curves(), ...levels()].map(entry));
    fill(
      $("#training-note"),
      `${metric.label}: ${metric.description} `,
      metric.better && `${capital(metric.better)} is better. `,
      hasCurves
        ? `Along the bottom ${byAgentSteps() ? "are agent steps" : "is the checkpoint's number"}. Bands are 95% intervals over ${byGroup() ? "seeds and scenes" : "scenes"}. `
        : "Curves appear once a run has two checkpoints. Bars are 95% intervals over scenes.",
      hasCurves && curves().length > MOST_BANDS && `While more than ${MOST_BANDS} curves are on, only the chosen one has its band. `,
      hasCurves && !byGroup() && `★ marks a run's best. ${marksNote()} `,
      hasCurves && `Point at a curve, tap it or use the arrow keys to read it${byGroup() ? "" : "; click or press Enter to show that checkpoint"}.`,
    );
  }

  function marksNote() {
    const named = view.against?.startsWith(NAMED) && policyNamed.get(view.against.slice(NAMED.length));
    if (named) return `▼ marks a checkpoint that is worse than ${shortName(named)}, but not all were compared with it.`;
    if (reference && view.against === "reference") return "▼ marks a checkpoint that is worse than the reference.";
    return `▼ marks a checkpoint that is worse than the one before${reference ? ", or a run's first that is worse than the reference" : ""}.`;
  }

  function draw() {
    if (!metric) return;
    Readout.hide();
    keepingFocus(drawCharts, $("#metric"));
  }

  function drawCharts() {
    const [moving, level] = [curves(), levels()].map((lines) => lines.filter((line) => !switchedOff.has(line.name)));
    const points = [...moving, ...level].flatMap((line) => line.points);
    const scales = {
      x: extent(moving.flatMap((line) => line.points.map((point) => point.step))),
      y: extent([...points.map((point) => point.mean), ...moving.flatMap((line) => line.points.flatMap((point) => [point.ci_low, point.ci_high]))]),
    };
    const figures = report.classes.map((behaviour) => {
      const row = view.summary(behaviour, metric.name);
      const caption = byGroup() ? "" : row?.n ? `${amount(metric, row.mean)}, n = ${count(row.n)}` : "n = 0";
      return el("figure", { class: "card" }, el("figcaption", {}, el("h3", {}, className(behaviour)), el("small", {}, caption)));
    });
    fill($("#charts"), figures);
    const width = figures[0].firstChild.clientWidth;
    report.classes.forEach((behaviour, k) => {
      const within = (lines) =>
        lines
          .map((line) => ({ ...line, points: line.points.filter((point) => point.behaviour === behaviour && point.mean != null) }))
          .filter((line) => line.points.length);
      const [ownCurves, ownLevels] = [within(moving), within(level)];
      if (!ownCurves.length && !ownLevels.length) figures[k].append(el("p", { class: "note" }, "No scene has a value."));
      else if (hasCurves) figures[k].append(chart(behaviour, ownCurves, ownLevels, scales, width));
      else figures[k].append(ranking([...ownCurves, ...ownLevels], extent(points.flatMap((point) => [point.mean, point.ci_low, point.ci_high]))));
    });
  }

  function chart(behaviour, moving, level, scales, width) {
    const plot = new Plot({
      width,
      height: 170,
      x: { range: scales.x, label: compact.format },
      y: { range: scales.y, label: (value) => (metric.kind === "rate" ? `${compact.format(100 * value)}%` : compact.format(value)) },
      description: `${metric.label} over training in ${className(behaviour)}`,
    });
    for (const { points, look, chosen } of moving) {
      if (!chosen && moving.length > MOST_BANDS) continue;
      const [only] = points;
      if (points.length > 1) plot.band(points.map((point) => [point.step, point.ci_low, point.ci_high]), look);
      else if (only.ci_low != null) plot.line([[only.step, only.ci_low], [only.step, only.ci_high]], { colour: look.colour, thin: true });
    }
    for (const { points, look } of level) plot.line(scales.x.map((step) => [step, points[0].mean]), look);
    for (const { points, look, chosen } of moving) {
      plot.line(points.map((point) => [point.step, point.mean]), { ...look, thin: !chosen && moving.length > MOST_BANDS });
      if (points.length <= MOST_DOTS) points.forEach((point) => plot.dot(point.step, point.mean, look, 2.5));
      const mark = (point, kind, text, below) =>
        plot.add("text", { class: kind, x: plot.x(point.step), y: plot.y(point.mean) + below, "text-anchor": "middle", style: ink(look) }, text);
      for (const point of points) {
        if (chosen && point.worseThan) mark(point, "worse", MARKS.worse, -7);
        if (bests.has(point.policy)) mark(point, "best", "★", 17);
      }
      const current = chosen && points.find(isCurrent);
      if (current) plot.dot(current.step, current.mean, look, 4.5, "chosen");
    }
    const lines = [...moving, ...level];
    const start = moving.find((line) => line.chosen)?.points.find(isCurrent);
    const onChoose = ({ policy, step }) => policy != null && step != null && choose(report.policies[policy]);
    Readout.attach(plot, { lines, start, describe, onChoose });
    plot.node.dataset.focus = `chart ${behaviour}`;
    return plot.node;
  }

  function describe(line, point) {
    const policy = report.policies[point.policy];
    const name = point.step == null ? line.name : policy ? shortName(policy) : `${line.name}, checkpoint ${count(point.position)}`;
    return [
      name + (point.agent_steps ? ` (${compact.format(point.agent_steps)} agent steps)` : ""),
      estimate(metric, point),
      `${point.seeds ? `${plural(point.seeds, "seed")}, ` : ""}${plural(point.n, "scene")}`,
      point.worseThan && `${MARKS.worse} Worse than ${shortName(point.worseThan, policy)}`,
      bests.has(point.policy) && "★ Its run's best",
    ].filter(Boolean).join("\n");
  }

  function ranking(lines, scale) {
    const row = ({ name, points }) =>
      points.map((point) => [
        el("span", {}, points.length > 1 ? report.policies[point.policy].policy : name),
        intervalBar(point.mean, point, scale, report.policies[point.policy]?.kind === "baseline" || name === HUMAN ? "" : "value"),
        el("span", { class: "number" }, amount(metric, point.mean), el("small", {}, range(metric, point))),
      ]);
    return el("div", { class: "ranking" }, lines.map(row));
  }

  function show(next) {
    if (next === view && drawnFor === JSON.stringify(addressed())) return;
    view = next;
    refresh();
  }

  function showMetric(name) {
    pick({ metric: name });
    $("#metric").focus({ preventScroll: true });
    $("#training").scrollIntoView();
  }

  fill($("#metric"), report.metrics.map(({ name, label }) => option(name, label)));
  $("#metric").onchange = () => pick({ metric: $("#metric").value });
  $("#lines").onchange = () => pick({ lines: $("#lines").value === "groups" && "groups" });
  onWidthChange($("#charts"), draw);
  return { show, showMetric };
})();
