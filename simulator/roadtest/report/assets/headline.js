// Did it get worse? One sentence, and what qualifies it.
"use strict";

const Headline = (() => {
  const MOST_NAMED = 4; // where.js names the classes in any case
  const failed = report.record.excluded_policies;

  /** Nodes or texts as a list: "a, b and c". */
  function listed(items) {
    const parts = lists.formatToParts(items.map((_, k) => String(k)));
    return parts.map((part) => (part.type === "element" ? items[part.value] : part.value));
  }

  const gatedRows = (view, verdict) => view.differences.filter((row) => row.gated && row.verdict === verdict);
  const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]))];

  /** Where these rows lie: in the scenes as a whole, and in which classes. */
  function places(view, rows) {
    const [{ verdict }] = rows;
    const behaviours = distinct(rows, "behaviour");
    const classes = behaviours.filter((behaviour) => behaviour !== ALL);
    const named = classes.length > MOST_NAMED ? `${classes.length} classes` : listed(classes.map((name) => classLink(view, name, verdict)));
    const overall = behaviours.includes(ALL) && classLink(view, ALL, verdict, "overall");
    return [overall, overall && classes.length > 0 && " and ", classes.length > 0 && ["in ", named]];
  }

  /** The same for each metric, except that metrics with the same places share a clause. */
  function metricsAndPlaces(view, rows) {
    const byPlaces = new Map();
    for (const name of distinct(rows, "metric")) {
      const own = rows.filter((row) => row.metric === name);
      const key = JSON.stringify(distinct(own, "behaviour"));
      byPlaces.set(key, [...(byPlaces.get(key) ?? []), ...own]);
    }
    const labels = (own) => lists.format(distinct(own, "metric").map((name) => midSentence(metricNamed.get(name).label)));
    const loneClass = report.classes.length <= 2;
    if (loneClass) return `on ${labels(rows)}`;
    return [...byPlaces.values()].map((own, k) => [k > 0 && ", and ", `on ${labels(own)} `, places(view, own)]);
  }

  /** Whether "worse here, but better there" would hide which metric says which. */
  function disagree(worse, better) {
    if (!worse.length || !better.length) return false;
    const share = (column) => worse.some((row) => better.some((other) => other[column] === row[column]));
    return share("behaviour") || !share("metric");
  }

  /** A long run's name must not drown the verdict. */
  function subjectOf(policy) {
    const plain = plainOf(policy);
    return plain.checkpoint_step == null ? shortName(policy) : [el("span", { class: "run" }, `${plain.series}: `), shortName(policy, plain)];
  }

  function otherName(old, policy) {
    if (old === plainOf(policy)) return "its plain policy";
    if (old.checkpoint_step == null || old.series === policy.series) return shortName(old, policy);
    return `${shortName(old, old)} of ${old.series}`;
  }

  function compared(view) {
    const [subject, object] = [subjectOf(view.policy), otherName(view.old, view.policy)];
    const overall = view.difference(ALL, "success");
    if (!overall?.n) return ["", [subject, ` cannot be compared with ${shortName(view.old, view.policy)}`], "The two have no scored scene in common."];
    const changed = (kind, text) => (overall[kind] ? scenesLink(view, ALL, kind, {}, text) : text);
    const detail = [
      `Of ${plural(overall.n, "scene")}, `,
      changed("broken", `${count(overall.broken)} broke`),
      " and ",
      changed("fixed", `${count(overall.fixed)} ${overall.fixed === 1 ? "was" : "were"} fixed`),
      ".",
    ];
    const [worse, better] = [gatedRows(view, "worse"), gatedRows(view, "better")];
    const told = (rows) => (disagree(worse, better) ? metricsAndPlaces : places)(view, rows);
    if (worse.length) return ["worse", [[subject, ` is worse than ${object} `], told(worse), better.length > 0 && [", but better ", told(better)]], detail];
    if (better.length) return ["better", [[subject, ` is better than ${object} `], told(better)], detail];
    if (view.comparison.verdict !== TOO_FEW) return ["", [subject, ` is no different from ${object}`], detail];
    if (report.gated.length && report.gated.every((name) => view.difference(ALL, name)?.verdict === "no change")) {
      return ["", [subject, ` is no different from ${object} overall`], [detail, " Some classes have too few scenes to tell."]];
    }
    return ["", [subject, ` cannot be told from ${object}: there are too few scenes`], detail];
  }

  function alone(view) {
    const { policy, summary } = view;
    const success = summary(ALL, "success");
    if (!success?.n) return ["", `No scene was scored for ${policy.policy}`, el("a", { href: "#record" }, "See why.")];
    return ["", `${policy.policy} succeeds in ${amount(metricNamed.get("success"), success.mean)} of ${plural(success.n, "scene")}`, whyAlone(view)];
  }

  function whyAlone({ policy, against }) {
    const advice = report.policies.length > 1 ? " Choose a policy under “against” to compare it with." : "";
    if (policy === reference) return `It is the reference, which the others are compared with.${advice}`;
    if (against === NAMED + policy.policy) return `It is the policy that you compare the others with.${advice}`;
    if (report.policies.every(({ kind }) => kind === "baseline")) {
      return `${failed.length ? "Nothing else could be evaluated" : "There is no checkpoint yet"}, so these are the baselines.`;
    }
    if (policy.kind === "baseline") return `It is a baseline.${advice}`;
    return `${policy.series ? "No earlier checkpoint of its run was scored." : "It is not a numbered checkpoint, so there is none before it."}${advice}`;
  }

  const choiceLink = (policy, against, text) =>
    pageLink(Address.query({ policy: policy.policy, against, ...Scenes.CLOSED }), () => choose(policy, against), { "data-focus": "choice" }, text);

  /** A run can drift below its reference in steps that are each too small to count. */
  function otherComparisons({ policy, comparison }) {
    const others = policy.comparisons.filter((other) => other.old !== comparison?.old && MARKS[other.verdict]);
    return others.map(({ old, against, verdict }) =>
      choiceLink(policy, against, `It is ${verdict} than ${otherName(report.policies[old], policy)} (${against}).`),
    );
  }

  function best({ policy, old, against }) {
    const row = bestOfRun(policy);
    if (!row) return "";
    const [winner, metric] = [policyNamed.get(row.policy), metricNamed.get(row.metric)];
    const name = shortName(winner, policy);
    const figures = row.n ? `: ${midSentence(metric.label)} ${estimate(metric, row)} on ${plural(row.n, "held-out scene")}.` : ".";
    if (winner === policy) return `★ It is its run's best${figures}`;
    return ["★ The run's best is ", choiceLink(winner, winner === old ? null : against, name), figures];
  }

  function show(view) {
    const [tone, title, detail] = view.comparison ? compared(view) : alone(view);
    const leftOut = report.record.excluded_scenes;
    const sentences = [
      detail,
      view.comparison && view.policy === reference && "It is the reference.",
      view.comparison?.warning && el("b", {}, view.comparison.warning),
      ...view.data.baselines_ahead.map((remark) => el("b", {}, remark)),
      ...otherComparisons(view),
      best(view),
      leftOut > 0 && el("a", { href: "#record" }, `${plural(leftOut, "scene")} left out.`),
    ];
    fill($("#headline"), el("h3", {}, title), el("p", {}, sentences.filter(Boolean).map((sentence) => [el("span", {}, sentence), " "]))).className = tone;
  }

  // A checkpoint that failed may be the newest, and then the verdict is about an older one.
  fill($("#unscored"), `Could not be evaluated: ${listOf(failed, MOST_NAMED)}. `, el("a", { href: "#record" }, "See why")).hidden = !failed.length;
  return { show, listed };
})();
