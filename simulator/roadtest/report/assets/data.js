// The report's data. A page opened from file:// may not fetch, so each data file is a script that calls `deliver`.
"use strict";

const report = JSON.parse($("#index").textContent);
const metricNamed = new Map(report.metrics.map((metric) => [metric.name, metric]));
const policyNamed = new Map(report.policies.map((policy) => [policy.policy, policy]));
const newest = report.newest.map((name) => policyNamed.get(name));
const ALL = "all";

/** A policy without its condition. */
const plainOf = (policy) => report.policies[policy.plain] ?? policy;

const MOST_KEPT = 60; // one policy's scenes can take megabytes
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

function read(name) {
  return new Promise((resolve, reject) => {
    const fail = () => {
      loading.delete(name);
      reject(new Error(`data/${name}.js cannot be read. If the report was rebuilt, reload this page; if it was copied, copy its whole folder.`));
    };
    const onload = () => {
      if (script.content === undefined) fail();
      else Promise.resolve(script.content).then(resolve, fail);
      delete script.content;
    };
    const script = document.head.appendChild(el("script", { src: `data/${name}.js`, onload, onerror: fail }));
  });
}

/** A promise of the content of a data file. The files that were last used are kept. */
function load(name) {
  const promise = loading.get(name) ?? read(name);
  loading.delete(name);
  loading.set(name, promise);
  if (loading.size > MOST_KEPT) loading.delete(loading.keys().next().value);
  return promise;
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
