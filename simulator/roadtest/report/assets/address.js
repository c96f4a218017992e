// The page keeps what it shows in its address, so that reload, Back and a sent link give the same view.
// `changes` maps names to new values. Null, false or "" removes a name, and the names left unmentioned stay.
"use strict";

const Address = (() => {
  const listeners = [];
  let known = location.search;

  /** The value of a name, or null. */
  const get = (name) => new URLSearchParams(location.search).get(name);

  /** The query that the address would have after `changes`. */
  function query(changes = {}) {
    const values = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value == null || value === false || value === "") values.delete(name);
      else values.set(name, value);
    }
    return `?${values}`;
  }

  const controlsIn = (id) => [...(document.getElementById(id)?.querySelectorAll("a, button, select, input") ?? [])];

  /** Where the focus is, in a form that outlasts a redrawing, so that Back can return to it. */
  function focusPlace() {
    const id = document.activeElement.parentElement?.closest("[id]")?.id;
    return { id, place: controlsIn(id).indexOf(document.activeElement) };
  }

  function write(method, changes) {
    if (query(changes) === query()) return;
    if (method === "pushState") history.replaceState(focusPlace(), "");
    history[method](null, "", query(changes));
    known = location.search;
  }

  /** Record a choice that Back undoes. The caller draws it. */
  const push = (changes) => write("pushState", changes);

  /** Record a detail that Back skips, such as typing. Browsers limit how often: not at every frame. */
  const replace = (changes) => write("replaceState", changes);

  /** Record a choice and have the whole page follow it, as on Back. Resolves once it has. */
  function go(changes) {
    push(changes);
    return notify();
  }

  /** Call `listener` after Back, Forward and `go`. */
  const onChange = (listener) => listeners.push(listener);

  const notify = () => Promise.all(listeners.map((listener) => listener()));

  addEventListener("popstate", async ({ state }) => {
    if (location.search === known) return; // only a jump to a section
    known = location.search;
    await notify();
    controlsIn(state?.id)[state?.place]?.focus({ preventScroll: true });
  });
  return { get, query, push, replace, go, onChange };
})();
