// Comparing two policies scene by scene, for the pairs that the tables do not hold.
// It follows analysis/comparisons.py, intervals.py and significance.py, which explain the methods. NaN is no value.
"use strict";

const Paired = (() => {
  const { method } = report;

  const isKnown = (value) => !Number.isNaN(value);

  /** Of the values that are known. */
  function sum(values) {
    let total = 0;
    for (let k = 0; k < values.length; k++) total += values[k] || 0;
    return total;
  }

  function howMany(values, test) {
    let total = 0;
    for (let k = 0; k < values.length; k++) if (test(values[k])) total++;
    return total;
  }

  const mean = (values) => sum(values) / howMany(values, isKnown);
  const sumOfSquares = (values) => sum(values.map((value) => value * value));

  /** A policy's scenes and values, from the files that report/pairing.py wrote. */
  async function loadSide(stored) {
    const column = async ({ metric, overall, entries }) => [metric, await Promise.all([load(overall), entries && load(entries)])];
    const [listing, ...columns] = await Promise.all([load(stored.scenes), ...stored.columns.map(column)]);
    return { listing, columns: new Map(columns) };
  }

  /** A side's scenes in one class: their keys, their rows in the scene table, and a function to a metric's values. */
  function inClass({ listing, columns }, behaviour) {
    if (behaviour === ALL) return { keys: listing.keys, values: (name) => columns.get(name)?.[0] };
    const place = listing.behaviours.indexOf(behaviour);
    const entries = place < 0 ? [0, 0] : [listing.class.indexOf(place), listing.class.lastIndexOf(place) + 1];
    const scenes = listing.scene.slice(...entries);
    const values = (name) => {
      const [overall, own] = columns.get(name) ?? [];
      return own?.subarray(...entries) ?? (overall && scenes.map((scene) => overall[scene]));
    };
    return { keys: scenes.map((scene) => listing.keys[scene]), rows: listing.row.slice(...entries), values };
  }

  /** A row for each metric, not yet corrected or judged. `changed` gets the scenes that broke and were fixed. */
  function differences(old, next, metrics, changed) {
    const placeInOld = new Map();
    old.keys.forEach((key, place) => placeInOld.set(key, place));
    const inNew = [...next.keys.keys()].filter((place) => placeInOld.has(next.keys[place]));
    const inOld = inNew.map((place) => placeInOld.get(next.keys[place]));
    const taken = (values, places) => Float64Array.from(places.map((place) => values?.[place] ?? NaN));
    const paired = (name) => [taken(old.values(name), inOld), taken(next.values(name), inNew)];

    return metrics.map((metric) => {
      const [before, after] = paired(metric.name);
      const offroad = metric.on_road ? paired("offroad") : [];
      const changes = after.map((value, k) => (offroad.some((side) => side[k] > 0) ? NaN : value - before[k]));
      const meanOfPaired = (values) => mean(values.map((value, k) => (isKnown(changes[k]) ? value : NaN)));
      const [low, high] = changeInterval(changes, metric.bounded);
      const row = {
        metric: metric.name,
        n: howMany(changes, isKnown),
        unpaired: old.keys.length + next.keys.length - 2 * inNew.length,
        old_mean: meanOfPaired(before),
        new_mean: meanOfPaired(after),
        difference: mean(changes),
        ci_low: low,
        ci_high: high,
        p_value: pairedP(changes),
      };
      for (const [kind, sign] of metric.name === "success" ? [["broken", -1], ["fixed", 1]] : []) {
        const places = inNew.filter((_, k) => sign * changes[k] >= 1e-9);
        row[kind] = places.length;
        if (next.rows) for (const place of places) changed[kind].push(next.rows[place]);
      }
      return row;
    });
  }

  function changeInterval(changes, isShare) {
    if (!isShare || changes.some((value) => Math.abs(value) > 1)) return meanInterval(changes);
    const few = howMany(changes, (value) => Math.abs(value) > 0) < method.few_events;
    const ends = few ? bonettPrice(changes) : meanInterval(changes);
    return ends.map((end) => Math.max(-1, Math.min(end, 1)));
  }

  function bonettPrice(changes) {
    const n = howMany(changes, isKnown) + 2;
    const centre = sum(changes) / n;
    const reach = method.z * Math.sqrt(((sumOfSquares(changes) + 2) / n - centre ** 2) / n);
    return [Math.min(centre - reach, mean(changes)), Math.max(centre + reach, mean(changes))];
  }

  /** Student's interval, widened to hold the bootstrap's. */
  function meanInterval(values) {
    const [n, centre] = [howMany(values, isKnown), mean(values)];
    if (n < 2) return [NaN, NaN];
    const residuals = values.map((value) => (isKnown(value) ? value - centre : 0));
    const width = studentReach(n - 1) * Math.sqrt(n / (n - 1));
    const reach = (width * Math.sqrt(sumOfSquares(residuals))) / n;
    if (values.length > method.largest_resampled) return [centre - reach, centre + reach];
    const sizes = n < values.length && Draws.resampledSums(values.map(isKnown));
    const shifts = Draws.resampledSums(residuals).map((total, draw) => total / (sizes ? sizes[draw] : n)).filter(isKnown).sort();
    const tail = Math.round(normalTail(width) * (shifts.length - 1));
    return [centre + Math.min(shifts[tail], -reach), centre + Math.max(shifts.at(-1 - tail), reach)];
  }

  /** Exact McNemar if every change is -1, 0 or 1, and else sign flips. */
  function pairedP(differences) {
    if (!differences.some(isKnown)) return NaN;
    const changes = differences.map((value) => value || 0);
    if (changes.every((value) => value === 0 || Math.abs(value) === 1)) {
      const [down, up] = [howMany(changes, (value) => value < 0), howMany(changes, (value) => value > 0)];
      return Math.min(1, 2 * binomialTail(Math.min(down, up), down + up));
    }
    const observed = Math.abs(sum(changes));
    if (changes.length > method.largest_resampled) return 2 * normalTail(observed / Math.sqrt(sumOfSquares(changes)));
    const slack = 1e-8 * Math.max(...changes.map(Math.abs));
    return (1 + howMany(Draws.flippedSums(changes), (total) => Math.abs(total) >= observed - slack)) / (1 + method.draws);
  }

  /** Fill in `p_adjusted`, by Holm's weighted method, and `verdict`. */
  function judge(rows) {
    // With a single class, `all` is the same test again.
    const loneClass = new Set(rows.filter((row) => row.n && row.behaviour !== ALL).map((row) => row.behaviour)).size === 1;
    const tests = rows.filter((row) => isKnown(row.p_value) && (!loneClass || row.behaviour === ALL));
    const classesOf = (metric) => howMany(tests, (row) => row.metric === metric && row.behaviour !== ALL);
    const weight = (row) => (row.behaviour === ALL ? Math.max(classesOf(row.metric) / method.classes_per_all, 1) : 1);
    let [open, adjusted] = [sum(tests.map(weight)), 0];
    for (const row of [...tests].sort((a, b) => a.p_value / weight(a) - b.p_value / weight(b))) {
      adjusted = Math.max(adjusted, (row.p_value / weight(row)) * open);
      row.p_adjusted = Math.min(adjusted, 1);
      open -= weight(row);
    }
    for (const row of rows) {
      if (loneClass && row.n) row.p_adjusted = tests.find((test) => test.metric === row.metric).p_adjusted;
      row.verdict = verdictOf(row, metricNamed.get(row.metric));
    }
  }

  function verdictOf(row, metric) {
    const limit = report.tolerance + 1e-12;
    if (row.p_adjusted <= method.alpha && Math.abs(row.difference) > limit) return row.difference > 0 === (metric.better === "higher") ? "better" : "worse";
    const enough = metric.bounded ? row.n * limit >= 3 : row.n >= method.few_events;
    return enough && -limit <= row.ci_low && row.ci_high <= limit ? "no change" : TOO_FEW;
  }

  /** One word for all the gated rows, as in report/changes.py. */
  function overall(rows) {
    const verdicts = rows.filter((row) => row.gated && row.n).map((row) => row.verdict);
    const unchanged = verdicts.length > 0 && verdicts.every((verdict) => verdict === "no change");
    return ["worse", "better"].find((verdict) => verdicts.includes(verdict)) ?? (unchanged ? "no change" : TOO_FEW);
  }

  /** The comparison of two policies' `values`, on the gated metrics. Success is there in any case, for its scenes. */
  async function compare(oldValues, newValues) {
    const [rows, changed] = [[], { broken: [], fixed: [] }];
    if (!oldValues || !newValues) return { rows, ...changed, verdict: TOO_FEW };
    const sides = await Promise.all([oldValues, newValues].map(loadSide));
    const names = [...new Set([...report.gated, "success"])].filter((name) => sides.every((side) => side.columns.has(name)));
    for (const behaviour of report.classes) {
      const [old, next] = sides.map((side) => inClass(side, behaviour));
      for (const row of differences(old, next, names.map((name) => metricNamed.get(name)), changed)) {
        rows.push({ behaviour, gated: report.gated.includes(row.metric), ...row });
      }
      if (next.keys.length > 200) await new Promise((resume) => setTimeout(resume)); // keep the page responsive
    }
    judge(rows.filter((row) => row.gated));
    for (const row of rows) for (const name in row) if (Number.isNaN(row[name])) row[name] = null;
    return { rows, ...changed, verdict: overall(rows) };
  }

  return { compare };
})();
