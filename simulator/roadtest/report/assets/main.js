// Choosing what the page shows, and starting it.
"use strict";

let shown;

/** The view that the address names. It stays the same object while the policy and the comparison do. */
function addressedView() {
  const index = report.policies.indexOf(policyNamed.get(Address.get("policy")) ?? firstPolicy());
  const against = Address.get("against");
  return shown?.index === index && shown.asked === against ? shown : loadView(index, against);
}

/** At the start, on Back and Forward, and after `Address.go`, each section's `show` reads its own part of the address. */
const follow = latestOnly(addressedView, (view) => {
  const label = (each) => `${shortName(report.policies[each.old], view.policy)} (${each.against})`;
  shown = Object.assign(view, { asked: Address.get("against") });
  $("#problem").hidden = true;
  $("#policy").value = view.index;
  fill($("#against"), view.data.comparisons.map((each) => option(each.against, label(each)))).value = view.comparison?.against;
  $("#against").parentNode.hidden = !view.comparison;
  Replay.close();
  for (const section of [Verdict, Training, Metrics, Scenes]) section.show(view);

  const asked = Address.get("policy");
  if (asked && !policyNamed.has(asked)) showProblem(`The link names ${asked}, which is not in this report.`);
  else if (Address.get("scene")) Scenes.goTo(Address.get("scene"), Address.get("class"));
});

/** Show a policy, by its place in `report.policies`, against its `previous` checkpoint or the `reference`. */
const select = (index, against = $("#against").value) => Address.go({ policy: report.policies[index].policy, against, scene: null });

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
  Address.onChange(follow);
  follow();
} else {
  showNothingScored();
}
