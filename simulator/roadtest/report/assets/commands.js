// Commands that the page offers, to be copied into a POSIX shell.
"use strict";

const quoted = (word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** `roadtest name`, with a button that copies it. */
function commandBox(name, positional, options = []) {
  const words = positional.some((word) => word.startsWith("-")) ? [...options, "--", ...positional] : [...positional, ...options];
  const code = el("code", {}, ["roadtest", name, ...words].map((word, k) => [k > 0 && " ", el("span", {}, quoted(String(word)))]));
  const onclick = async ({ target }) => {
    getSelection().selectAllChildren(code);
    // Only a secure page has a clipboard. On any other, the command is left selected.
    fill(target, await (navigator.clipboard?.writeText(code.textContent) ?? Promise.reject()).then(() => "Copied", () => "Selected"));
  };
  return el("div", { class: "command" }, code, el("button", { onclick }, "Copy"));
}
