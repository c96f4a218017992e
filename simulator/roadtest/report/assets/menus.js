// Choosing the policy and what it is compared with.
"use strict";

const Menus = (() => {
  const labelled = (...parts) => parts.filter(Boolean).join(" ");
  const label = (policy, beside) => labelled(shortName(policy, beside), isBest(policy) && "★ best");

  /** All policies, run by run and newest first. `entry` gives the option of one. */
  function grouped(entry) {
    const groups = new Map();
    report.policies.forEach((policy, index) => {
      const heading = policy.series ?? (policy.condition ? "Under conditions" : policy.kind === "baseline" ? "Baselines" : "Other policies");
      if (!groups.has(heading)) groups.set(heading, el("optgroup", { label: heading }));
      groups.get(heading).prepend(entry(policy, index));
    });
    return [...groups.values()];
  }

  /** A closed menu cuts a long name short, so the choice is also written out, where it can wrap. */
  function showMenu(menu, options, value, text) {
    const place = menu.selectedIndex;
    fill(menu, options).value = value;
    // A run's best is listed twice, and the arrow keys must get past the second.
    if (menu.options[place]?.value === menu.value) menu.selectedIndex = place;
    fill(menu.previousElementSibling, text);
  }

  function showPolicies(view) {
    const entry = (policy, index) => option(index, labelled(label(policy, policy), MARKS[verdictUnder(view, policy)]));
    showMenu($("#policy"), grouped(entry), view.index, label(view.policy));
  }

  function showOpponents({ policy, old, comparison }) {
    const entry = (other, beside) => el("option", { value: NAMED + other.policy, disabled: other === policy }, label(other, beside));
    const previous = report.policies[policy.comparisons.find(({ against }) => against === "previous")?.old];
    const usual = [["previous", previous], ["plain", plainOf(policy)], ["reference", reference]].filter(([, other]) => other && other !== policy);
    const bests = report.policies.filter((other) => other !== policy && isBest(other));
    const options = [
      !old && el("option", { value: "", disabled: true }, "nothing"),
      usual.map(([against, other]) => option(against, `${label(other, policy)} (${against})`)),
      bests.length > 0 && el("optgroup", { label: "Each run's best" }, bests.map((other) => entry(other))),
      grouped((other) => entry(other, other)),
    ];
    const role = usual.some(([against]) => against === comparison?.against) && `(${comparison.against})`;
    showMenu($("#against"), options, comparison?.against ?? "", old ? labelled(label(old, policy), role) : "nothing");
    $("#against").closest("label").hidden = report.policies.length < 2;
  }

  function showRuns(view) {
    const button = (policy) =>
      el(
        "button",
        { "aria-pressed": String(policy === view.policy), "data-focus": `run ${policy.policy}`, onclick: () => choose(policy) },
        shortName(policy),
        verdictUnder(view, policy) && verdictChip(verdictUnder(view, policy)),
      );
    fill($("#runs"), newest.map(button)).hidden = newest.length < 2;
  }

  function show(view) {
    showPolicies(view);
    showOpponents(view);
    showRuns(view);
  }

  const chosen = () => report.policies[$("#policy").value];
  $("#policy").onchange = () => choose(chosen());
  $("#against").onchange = () => choose(chosen(), $("#against").value);
  return { show };
})();
