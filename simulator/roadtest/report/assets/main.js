// Choosing what the page shows, and starting it.
"use strict";

/** Show a policy, by its place in `report.policies`, against its `previous` checkpoint or the `reference`. */
const select = latestOnly(
  (index, against = $("#against").value) => loadView(index, against),
  (view) => {
    const label = (each) => `${shortName(report.policies[each.old], view.policy)} (${each.against})`;
    $("#problem").hidden = true;
    $("#policy").value = view.index;
    fill($("#against"), view.data.comparisons.map((each) => option(each.against, label(each)))).value = view.comparison?.against;
    $("#against").parentNode.hidden = !view.comparison;
    Replay.close();
    for (const section of [Verdict, Training, Metrics, Scenes]) section.show(view);
  },
);

function fillPolicyMenu() {
  const groups = new Map();
  report.policies.forEach((policy, index) => {
    const heading = policy.series ?? (policy.kind === "baseline" ? "Baselines" : "Other policies");
    if (!groups.has(heading)) groups.set(heading, el("optgroup", { label: heading }));
    groups.get(heading).prepend(option(index, `${shortName(policy)} ${MARKS[policy.verdict] ?? ""}`));
  });
  fill($("#policy"), [...groups.values()]);
}

/** Of the runs' newest checkpoints, the one in most need of a look. */
function firstPolicy() {
  const need = (policy) => (policy.verdict === "worse") * 2 + (policy.verdict != null);
  return newest.reduce((first, policy) => (need(policy) > need(first) ? policy : first));
}

/** Open on what the address names, as a replay's link does, or else on the newest checkpoint. */
async function start() {
  const asked = new URLSearchParams(location.search);
  const policy = policyNamed.get(asked.get("policy"));
  await select(report.policies.indexOf(policy ?? firstPolicy()), asked.get("against"));
  if (asked.has("policy") && !policy) showProblem(`The link names ${asked.get("policy")}, which is not in this report.`);
  else if (asked.has("scene")) Scenes.goTo(asked.get("scene"), asked.get("class"));
}

function showNothingScored() {
  fill($("#headline"), el("h3", {}, "Nothing was scored"), el("p", {}, "What was left out, and why, is listed below."));
  for (const part of ["#verdict .controls", "#training", "#scenes", "#replay", "nav"]) $(part).hidden = true;
}

const made = new Date(report.made).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
document.title = `${report.title ?? "Checkpoint report"} · roadtest`;
fill($("#title"), [report.title, report.protocol && `${report.protocol} protocol`, made].filter(Boolean).join(" · "));
Record.show();
if (newest.length) {
  fillPolicyMenu();
  $("#policy").onchange = $("#against").onchange = () => select(Number($("#policy").value));
  start();
} else {
  showNothingScored();
}
