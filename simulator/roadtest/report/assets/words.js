// How numbers, policies, verdicts and outcomes are put into words.
"use strict";

const NOTHING = "–";
const TOO_FEW = "too few scenes to tell";
const wholeNumbers = new Intl.NumberFormat("en");
const lists = new Intl.ListFormat("en-GB");

const count = (number) => wholeNumbers.format(number);
const plural = (number, one, several = `${one}s`) => `${count(number)} ${number === 1 ? one : several}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const midSentence = (label) => label.replace(/^[A-Z](?=[a-z]*\b)/, (first) => first.toLowerCase());
const listOf = (names, most) => lists.format(names.length > most ? [...names.slice(0, most), `${count(names.length - most)} more`] : names);
const className = (behaviour) => (behaviour === ALL ? "All scenes" : behaviour);
const seconds = (frame) => `${(frame * report.frame_seconds).toFixed(1)} s`;

/** A value without its unit. Rates are in per cent. */
function bare(metric, value) {
  if (value == null) return NOTHING;
  const [scaled, digits] = metric.kind === "rate" ? [100 * value, 1] : [value, metric.unit ? 2 : 3];
  return scaled.toFixed(Math.abs(scaled) >= 100 ? 0 : digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");
}

function amount(metric, value) {
  if (value == null) return NOTHING;
  return bare(metric, value) + (metric.kind === "rate" ? "%" : metric.unit && ` ${metric.unit}`);
}

const signed = (metric, value) => (value > 0 ? "+" : "") + bare(metric, value);
const change = (metric, value) => signed(metric, value) + (metric.kind === "rate" ? " pts" : metric.unit && ` ${metric.unit}`);
const beforeAndAfter = (metric, row) => `${(metric.unit ? bare : amount)(metric, row.old_mean)} → ${amount(metric, row.new_mean)}`;
const range = (metric, row, word = bare) => (row.ci_low == null ? "" : `${word(metric, row.ci_low)} to ${word(metric, row.ci_high)}`);
const chance = (p) => (p == null ? "" : p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(p < 0.1 ? 3 : 2)}`);

function estimate(metric, row) {
  return amount(metric, row.mean) + (row.ci_low == null ? "" : ` (${range(metric, row)})`);
}

/** A policy's name, as short as it can be beside `other`. */
function shortName(policy, other) {
  if (plainOf(policy) !== policy) return `${shortName(plainOf(policy), other === policy ? null : other)} under ${policy.condition}`;
  if (policy.checkpoint_step == null) return policy.policy;
  const name = `checkpoint ${count(policy.checkpoint_step)}`;
  return other && plainOf(other).series === policy.series ? name : `${policy.series}, ${name}`;
}

/** What the view's policy and the one that it is compared with are called beside each other. */
const roles = ({ policy, old }) => (!old ? ["Policy"] : old === plainOf(policy) ? ["Variant", "Plain"] : ["New", "Old"]);

const MARKS = { better: "▲", worse: "▼" };
const VERDICT_CHIPS = {
  better: ["better", "▲ Better"],
  worse: ["worse", "▼ Worse"],
  "no change": ["", "No change"],
  [TOO_FEW]: ["", "Can’t tell"],
};

function verdictChip(verdict) {
  const [tone, text] = VERDICT_CHIPS[verdict];
  return el("span", { class: `chip ${tone}`, title: capital(verdict) }, text);
}
