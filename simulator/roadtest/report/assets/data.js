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

/** Large files are compressed, and then written in base 64. */
function unpacked(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = binary.charCodeAt(k);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

const deliverPacked = (text) => deliver(unpacked(text).json());
const deliverNumbers = (text) => deliver(unpacked(text).arrayBuffer().then((bytes) => new Float64Array(bytes)));

/** A promise of the content of a data file, which is read only once. */
function load(name) {
  if (!loading.has(name)) {
    const promise = new Promise((resolve, reject) => {
      const script = el("script", {
        src: `data/${name}.js`,
        onload: () => (script.content === undefined ? fail() : Promise.resolve(script.content).then(resolve, fail)),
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
      return call === calls && showProblem(error.message);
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
