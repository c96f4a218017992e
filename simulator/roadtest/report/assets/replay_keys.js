// The replay's keys. They work wherever the focus is, while their part of the page is on the screen.
"use strict";

const ReplayKeys = (() => {
  const bindings = [];
  let clicked = false; // whether the pointer, and not Tab, last moved the focus

  /** `actions` maps a key to what it does. An arrow that is pressed with Shift is named as in "Shift+ArrowUp". */
  const bind = (node, actions, { repeats = true } = {}) => bindings.push({ node, actions, repeats });

  function isOnScreen(node) {
    const { top, bottom, height } = node.getBoundingClientRect();
    return height > 0 && top < innerHeight && bottom > 0;
  }

  /** A control that was reached with Tab keeps the keys that work it. One that was only clicked does not. */
  function isTaken({ target, key }) {
    if (target.matches("input[type=search], video")) return true;
    if (target.matches("select")) return !clicked || key.startsWith("Arrow");
    return key === " " && !clicked && target.matches("button, summary, input[type=checkbox]");
  }

  addEventListener("pointerdown", () => (clicked = true), true);
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = false;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : (event.shiftKey ? "Shift+" : "") + event.key;
    const binding = bindings.find(({ node, actions }) => key in actions && isOnScreen(node));
    if (!binding) return;
    event.preventDefault();
    if (key === " ") binding.node.focus({ preventScroll: true }); // or its release would press the clicked button
    if (binding.repeats || !event.repeat) binding.actions[key]();
  });
  return { bind };
})();
