// The table of every metric, for one policy and class.
"use strict";

const Metrics = (() => {
  let view;

  function draw() {
    const behaviour = $("#metrics-class").value;
    const rows = report.metrics.flatMap((metric) => {
      const [row, difference] = [view.summary(behaviour, metric.name), view.difference(behaviour, metric.name)];
      if (!row?.n) return [];
      const spread = row.median != null && `median ${bare(metric, row.median)}, worst 5% ${bare(metric, row.worst_5)}`;
      const compared = difference?.n && difference.verdict
        ? [[change(metric, difference.difference), el("small", {}, range(metric, difference, signed))],
           [verdictChip(difference.verdict), el("small", {}, chance(difference.p_adjusted))]]
        : ["", ""];
      const cells = [
        [metric.label, el("small", {}, metric.description)],
        count(row.n),
        [estimate(metric, row), el("small", {}, spread)],
        amount(metric, row.human_mean),
      ];
      return [view.comparison ? [...cells, ...compared] : cells];
    });
    const headings = ["Metric", "Scenes", "Mean (95% interval)", "Human"];
    if (view.comparison) headings.push(`Change from ${shortName(view.old, view.policy)}`, "Verdict");
    fillTable($("#metrics-table"), headings, rows);
  }

  // In the address, `figures` is the class, and is there while the table is open.
  function show(next) {
    view = next;
    const behaviour = Address.get("figures");
    $("#all-metrics").open = report.classes.includes(behaviour);
    if ($("#all-metrics").open) $("#metrics-class").value = behaviour;
    fill($("#metrics-policy"), shortName(view.policy));
    draw();
  }

  const remember = () => Address.replace({ figures: $("#all-metrics").open && $("#metrics-class").value });

  fill($("#metrics-class"), report.classes.map((behaviour) => option(behaviour, className(behaviour))));
  $("#all-metrics").ontoggle = remember;
  $("#metrics-class").onchange = () => {
    remember();
    draw();
  };
  return { show };
})();
