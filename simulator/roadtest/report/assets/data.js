// The report's data. A page opened from file:// may not fetch, so each data file is a script that calls `deliver`.
"use strict";

const report = JSON.parse($("#index").textContent);
const metricNamed = new Map(report.metrics.map((metric) => [metric.name, metric]));
const policyNamed = new Map(report.policies.map((policy) => [policy.policy, policy]));
const newest = report.newest.map((name) => policyNamed.get(name));
const ALL = "all";

const loading = new Map();

function deliver(content) {
  document.currentScript.content = content;
}

/** A promise of the content of a data file, which is read only once. */
function load(name) {
  if (!loading.has(name)) {
    const promise = new Promise((resolve, reject) => {
      const script = el("script", {
        src: `data/${name}.js`,
        onload: () => (script.content === undefined ? fail() : resolve(script.content)),
        onerror: () => fail(),
      });
      const fail = () => {
        loading.delete(name);
        reject(new Error(`data/${name}.js cannot be read. If the report was rebuilt, reload this page; if it was copied, copy its whole folder.`));
      };
      document.head.append(script);
    });
    loading.set(name, promise);
  }
  return loading.get(name);
}

function showProblem(message) {
  fill($("#problem"), message).hidden = false;
  $("#problem").scrollIntoView({ block: "nearest" });
}

/** Wrap a loader so that, of overlapping calls, only the last reaches `show`. A failure is shown on the page. */
function latestOnly(fetch, show) {
  let calls = 0;
  return async (...args) => {
    const call = ++calls;
    let result;
    try {
      result = await fetch(...args);
    } catch (error) {
      return showProblem(error.message);
    }
    if (call === calls) show(result);
  };
}

/** Tables travel as columns, which is smaller. This gives their rows. */
function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

/** The outcome of a drive is a set of bits, named in `report.flags`. */
const has = (flags, name) => (flags & report.flags[name]) !== 0;

/** What the page shows: one policy, and the comparison (if any) that it is seen through. */
async function loadView(index, against) {
  const policy = report.policies[index];
  const [data, scenes] = await Promise.all([load(policy.file), load(report.scenes)]);
  const comparison = data.comparisons.find((each) => each.against === against) ?? data.comparisons[0];
  const old = comparison && report.policies[comparison.old];
  const lookUp = (rows) => (behaviour, metric) => rows.find((row) => row.behaviour === behaviour && row.metric === metric);
  const differences = comparison ? rowsOf(comparison.rows) : [];
  return {
    index,
    policy,
    data,
    scenes,
    comparison,
    old,
    oldData: old && (await load(old.file)),
    differences,
    difference: lookUp(differences),
    summary: lookUp(rowsOf(data.summary)),
  };
}
