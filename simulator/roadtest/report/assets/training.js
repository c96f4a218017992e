// 2. How does each class develop over training, beside the human and the baselines?
"use strict";

const Training = (() => {
  const COLOURS = 6;
  const RUN_DASHES = [[], [7, 3], [2, 2], [9, 2, 2, 2]];
  const LEVEL_DASHES = [[2, 3], [9, 4], [7, 3, 2, 3]];
  const MOST_BANDS = 3; // with more curves than this, only the chosen one shows its interval
  const MOST_DOTS = 20;
  const HUMAN = "Human";

  const runs = [...new Set(report.policies.map((policy) => policy.series).filter(Boolean))];
  const hasCurves = new Set(report.policies.filter((policy) => policy.series).map((policy) => policy.checkpoint_step)).size > 1;
  const switchedOff = new Set();
  let view, metric, values;

  const refresh = latestOnly(
    async () => {
      const chosen = metricNamed.get($("#metric").value);
      return [chosen, await load(chosen.file)];
    },
    ([chosen, content]) => {
      metric = chosen;
      values = { policies: rowsOf(content.policies), groups: rowsOf(content.groups) };
      $("#lines").parentNode.hidden = !values.groups.length;
      drawLegend();
      draw();
    },
  );

  const byGroup = () => $("#lines").value === "groups" && values.groups.length > 0;
  const groupName = ({ group, variant }) => (variant ? `${group}@${variant}` : group);
  // Runs may differ in the length of an epoch, so checkpoint numbers only stand in where agent steps are unknown.
  const byAgentSteps = () => (byGroup() ? values.groups : report.policies.filter((policy) => policy.series)).every((each) => each.agent_steps != null);
  const curveLook = (k) => ({ colour: `run-${k % COLOURS}`, dash: RUN_DASHES[k % RUN_DASHES.length] });

  /** The lines that follow training, each with its points in every class. */
  function curves() {
    const axis = byAgentSteps() ? "agent_steps" : "checkpoint_step";
    const placeOf = (each) => ({ checkpoint_step: each.checkpoint_step, agent_steps: each.agent_steps, step: each[axis] });
    const points = byGroup()
      ? values.groups.map((row) => ({ ...row, name: groupName(row), ...placeOf(row) }))
      : values.policies.map((row) => ({ ...row, name: report.policies[row.policy].series, ...placeOf(report.policies[row.policy]) }));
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
      policy.series ? [] : { name: policy.policy, policy, points: values.policies.filter((row) => row.policy === index) },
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
        draw();
      };
      return el("label", {}, el("input", { type: "checkbox", checked: !switchedOff.has(name), onchange }), swatch(look), name);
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
      hasCurves && !byGroup() && "▼ marks a checkpoint that is worse than the one before. Click a point to show that checkpoint.",
    );
  }

  function draw() {
    if (!metric) return;
    hideTooltip();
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
      for (const point of points.filter((each) => chosen && each.worse)) {
        plot.add("text", { class: "worse", x: plot.x(point.step), y: plot.y(point.mean) - 7, "text-anchor": "middle" }, MARKS.worse);
      }
      const current = chosen && points.find((point) => point.checkpoint_step === view.policy.checkpoint_step);
      if (current) plot.dot(current.step, current.mean, look, 4.5, "chosen");
    }
    listen(plot, [...moving, ...level].flatMap((line) => line.points.map((point) => ({ ...point, name: line.name }))));
    return plot.node;
  }

  /** Name the point or level line nearest to the pointer, and choose it on a click. */
  function listen(plot, points) {
    const nearest = (event) => {
      const [x, y] = plot.pointer(event);
      const distance = (point) => Math.hypot(point.step == null ? 12 : plot.x(point.step) - x, plot.y(point.mean) - y);
      return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
    };
    plot.node.addEventListener("pointermove", (event) => {
      const point = nearest(event);
      const trained = point.agent_steps;
      const step = point.step == null ? "" : `, checkpoint ${count(point.checkpoint_step)}${trained ? ` (${compact.format(trained)} agent steps)` : ""}`;
      const size = `${point.seeds ? `${plural(point.seeds, "seed")}, ` : ""}${plural(point.n, "scene")}`;
      showTooltip(event, `${point.name}${step}\n${estimate(metric, point)}\n${size}${point.worse ? "\nWorse than the checkpoint before" : ""}`);
    });
    plot.node.addEventListener("pointerleave", hideTooltip);
    plot.node.addEventListener("click", (event) => {
      const { policy, step } = nearest(event);
      if (policy != null && step != null) select(policy);
    });
  }

  function ranking(lines, scale) {
    const row = ({ name, points: [point] }) => [
      el("span", {}, name),
      intervalBar(point.mean, point, scale, report.policies[point.policy]?.kind === "baseline" || name === HUMAN ? "" : "value"),
      el("span", { class: "number", title: range(metric, point) }, amount(metric, point.mean)),
    ];
    return el("div", { class: "ranking" }, lines.map(row));
  }

  function show(next) {
    view = next;
    refresh();
  }

  function showMetric(name) {
    $("#metric").value = name;
    $("#metric").focus({ preventScroll: true });
    $("#training").scrollIntoView();
    refresh();
  }

  fill($("#metric"), report.metrics.map(({ name, label }) => option(name, label)));
  if (report.gated.length) $("#metric").value = report.gated[0];
  $("#metric").onchange = $("#lines").onchange = () => refresh();
  onWidthChange($("#charts"), draw);
  return { show, showMetric };
})();
