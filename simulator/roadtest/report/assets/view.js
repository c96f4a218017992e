// What the page shows: one policy, and the comparison (if any) that it is seen through.
// In the address, `against` is `previous` (the default; for a variant, its plain policy), `reference`, or NAMED followed by any policy's name.
"use strict";

const NAMED = "policy:";
const reference = policyNamed.get(report.reference);

/** A run's entry of best.parquet, if there was more than one checkpoint to choose from. */
const bestOfRun = (policy) => report.best.find((row) => row.run === policy.run && row.variant === policy.variant && row.candidates > 1);
const isBest = (policy) => bestOfRun(policy)?.policy === policy.policy;

/** The policy that `against` stands for. A run's first checkpoint has none before it, and takes the reference. */
function opponent(policy, against) {
  const named = against === "reference" ? reference : against?.startsWith(NAMED) && policyNamed.get(against.slice(NAMED.length));
  const old = named || report.policies[policy.comparisons[0]?.old];
  return old === policy ? undefined : old;
}

/** The tables' comparison for this choice, if they have it. The headline and every ▲ and ▼ come from here. */
function storedComparison(policy, against) {
  const old = opponent(policy, against);
  const stored = policy.comparisons.filter((entry) => report.policies[entry.old] === old);
  return stored.find((entry) => entry.against === against) ?? stored[0];
}

/** A policy's verdict under the view's choice of comparison, if it is known. */
const verdictUnder = (view, policy) => (policy === view.policy ? view.comparison : storedComparison(policy, view.against))?.verdict;

/** How the address says `against`: not at all, if that is the default. */
const unlessDefault = (against) => against !== "previous" && against !== "plain" && against;

/** Show another policy, and keep the choice of comparison unless one is given. */
const choose = (policy, against = Address.get("against")) =>
  Address.go({ policy: policy.policy, against: unlessDefault(against), ...Scenes.CLOSED });

async function loadPolicy(policy) {
  const data = await load(policy.file);
  return { ...data, outcomes: await load(data.outcomes_file) };
}

async function loadComparison(policy, old, against) {
  const stored = storedComparison(policy, against);
  const [data, oldData] = await Promise.all([load(policy.file), load(old.file)]);
  const names = { "{old}": old.policy, "{new}": policy.policy };
  const common = {
    old: report.policies.indexOf(old),
    against: against === NAMED + old.policy ? against : (stored?.against ?? against),
    warning: report.task_warnings[old.task][policy.task]?.replace(/\{old\}|\{new\}/g, (role) => names[role]),
  };
  if (!stored) return { ...common, workedOut: true, ...(await Paired.compare(oldData.values, data.values)) };
  const { rows, changes_file: changes } = data.comparisons[policy.comparisons.indexOf(stored)];
  return { ...common, verdict: stored.verdict, rows: rowsOf(rows), ...(await load(changes)) };
}

async function loadView(policy, against) {
  const old = opponent(policy, against);
  const { robustness: robustnessFile } = plainOf(policy);
  const [data, scenes, robustness, oldData, comparison] = await Promise.all([
    loadPolicy(policy),
    load(report.scenes),
    robustnessFile && load(robustnessFile),
    old && loadPolicy(old),
    old && loadComparison(policy, old, against),
  ]);
  const lookUp = (rows) => (behaviour, metric) => rows.find((row) => row.behaviour === behaviour && row.metric === metric);
  const differences = comparison?.rows ?? [];
  return {
    index: report.policies.indexOf(policy),
    policy,
    against,
    data,
    scenes,
    robustness,
    comparison,
    stored: policy.comparisons.indexOf(storedComparison(policy, against)), // its place among the tables' comparisons, or -1
    old,
    oldData,
    differences,
    difference: lookUp(differences),
    summary: lookUp(rowsOf(data.summary)),
  };
}
