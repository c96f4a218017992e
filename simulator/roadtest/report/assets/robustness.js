// How little does it take to break it? The policy under each condition, and its breaking points.
// A variant shows those of its plain policy. robustness_data.py stores them.
"use strict";

const Robustness = (() => {
  const PAGE_ROWS = 8;
  const pager = new Pager($("#finds .pager"), PAGE_ROWS, drawFinds);
  const sizes = new Map(report.conditions);
  let view;

  /** The view's breaking points, smallest margin first. */
  const findsOf = ({ robustness }) => robustness?.breaks?.finds ?? [];

  /** The breaking point of a row of the scene table, if the address asks for it. */
  function addressedFind(of, row) {
    return Address.get("stress") && !of.policy.condition && findsOf(of).find((find) => find.row === of.scenes.original[row.index]);
  }

  function conditionCells({ condition, policy, success, avoidable, inapplicable, reason, example }) {
    const [variant, leftOut] = [policyNamed.get(policy), inapplicable > 0 && `It cannot apply to ${plural(inapplicable, "scene")}.`];
    const size = el("small", {}, sizes.get(condition));
    if (!success) return [[condition, size], el("span", { class: "failed" }, reason ?? "No scene was scored. ", leftOut), "", "", ""];
    const own = { policy, against: null };
    const showVariant = () => choose(variant, null).then(() => ($("#verdict").scrollIntoView(), $("#headline").focus({ preventScroll: true })));
    const changed = (change) => (success[change] ? goLink({ ...own, change }, {}, `${count(success[change])} ${change}`) : `0 ${change}`);
    return [
      [pageLink(Address.query({ ...own, ...Scenes.CLOSED }), showVariant, { "aria-current": variant === view.policy && "true" }, condition), size],
      [`${beforeAndAfter(metricNamed.get("success"), success)} on ${plural(success.n, "scene")}`, el("small", {}, leftOut)],
      verdictChip(success.verdict),
      [changed("broken"), success.broken > 0 && ` (${count(avoidable)} avoidable)`, ", ", changed("fixed")],
      example != null && replayLink({ ...sceneAt(view, example), ...own, change: "broken" }, `a scene that ${condition} breaks`),
    ];
  }

  function drawFinds(page) {
    const cells = ({ row, margin, change, cause, replay }) => {
      const changes = { ...sceneAt(view, row), policy: plainOf(view.policy).policy, stress: "yes" };
      const [name, { label }] = [view.scenes.name[row], report.causes.find((each) => each.name === cause)];
      const link = replay ? replayLink(changes, `the breaking point of ${name}`) : goLink(changes, { class: "replay" }, "Video");
      return [name, margin.toFixed(2), capital(change), capital(label), link];
    };
    fillTable($("#finds table"), ["Scene", "Margin", "Smallest change", "It then", ""], page.map(cells));
  }

  function showBreaks({ policy, old, robustness }) {
    const breaks = robustness?.breaks;
    const compared = !policy.condition && breaks?.against.find((entry) => entry.old === old?.policy)?.lines;
    const about = policy.condition && "These are its plain policy's. ";
    fill(
      $("#breaks-summary"),
      breaks
        ? [el("p", {}, about, breaks.headline), compared && el("p", {}, el("b", {}, `${compared[0].replace(/\.$/, "")}. `), compared[1])]
        : [el("p", { class: "muted" }, "It has not been stressed. To find the smallest change that breaks it in each scene, run this where you evaluated it:"), commandBox("stress", [plainOf(policy).policy])],
    );
    $("#breaks").hidden = !breaks && !policy.can_be_stressed;
    $("#finds").hidden = !breaks?.finds.length;
    pager.show(findsOf(view));
  }

  function show(next) {
    if (next === view) return;
    view = next;
    const { conditions = [], breaks } = view.robustness ?? {};
    $("#conditions").hidden = !conditions.length;
    fillTable($("#conditions table"), ["Condition", "Success", "Verdict", "Scenes", ""], conditions.map(conditionCells));
    showBreaks(view);
    $("#robustness").hidden = $("nav [href='#robustness']").hidden = $("#conditions").hidden && $("#breaks").hidden;
    fill($("#robustness-note"), (breaks || conditions.length > 0) && "Avoidable: the careful driver comes through the same changed scene. ", breaks?.resolution);
  }

  return { show, findsOf, addressedFind, reveal: (find) => pager.reveal(find) };
})();
