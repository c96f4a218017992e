// Choosing what the page shows, and starting it.
"use strict";

let shown;

/** Of the runs' newest checkpoints, the one in most need of a look. */
function firstPolicy() {
  const need = ({ comparisons: [first] }) => (first?.verdict === "worse") * 2 + (first != null);
  return newest.reduce((first, policy) => (need(policy) > need(first) ? policy : first));
}

/** The view that the address names. It stays the same object while the policy and the comparison do. */
async function addressedView() {
  const [policy, against] = [policyNamed.get(Address.get("policy")) ?? firstPolicy(), Address.get("against")];
  if (shown?.policy === policy && shown.against === against) return shown;
  $("#verdict").ariaBusy = "true";
  return loadView(policy, against).finally(() => ($("#verdict").ariaBusy = "false"));
}

/** The name in the address, if any, of a policy that this report lacks. */
function unknownPolicy() {
  const against = Address.get("against");
  const names = [Address.get("policy"), against?.startsWith(NAMED) && against.slice(NAMED.length)];
  return names.find((name) => name && !policyNamed.has(name));
}

/** At the start, on Back and Forward, and after `Address.go`, each section's `show` reads its own part of the address. */
const follow = latestOnly(addressedView, (view) => {
  shown = view;
  $("#problem").hidden = true;
  for (const section of [Verdict, Why, Robustness, Training, Metrics, Scenes]) section.show(view);

  if (unknownPolicy()) showProblem(`The link names ${unknownPolicy()}, which is not in this report.`);
});

function showNothingScored() {
  fill($("#headline"), el("h3", {}, "Nothing was scored"), el("p", {}, "What was left out, and why, is listed below."));
  for (const part of ["#verdict .controls", "#by-class", "#why", "#robustness", "#training", "#scenes", "#replay", "nav"]) $(part).hidden = true;
}

const made = new Date(report.made).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
document.title = `${report.title ?? "Checkpoint report"} · roadtest`;
fill($("#title"), [report.title, report.protocol && `${report.protocol} protocol`, made].filter(Boolean).join(" · "));
Record.show();
if (newest.length) {
  Address.onChange(follow);
  follow();
} else {
  showNothingScored();
}
