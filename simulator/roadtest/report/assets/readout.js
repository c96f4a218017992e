// Reading a chart's values with a mouse, a finger or the arrow keys.
"use strict";

const Readout = (() => {
  const LEVEL_DISTANCE = 12; // pixels: a level line is this far from the pointer, besides its height, so points win
  const tip = $("#tooltip");
  let ring;

  function hide() {
    tip.hidden = true;
    ring?.remove();
  }

  /** Show `text` beside a place in the plot. */
  function showAt(plot, x, y, text) {
    hide();
    ring = plot.add("circle", { class: "ring", cx: x, cy: y, r: 6 });
    const [box, room] = [plot.node.getBoundingClientRect(), document.documentElement.clientWidth];
    Object.assign(fill(tip, text), { hidden: false }).style.left = 0;
    const above = box.top + y - tip.offsetHeight - 14; // clear of a finger
    tip.style.top = `${scrollY + (above > 56 ? above : box.top + y + 14)}px`;
    tip.style.left = `${Math.max(4, Math.min(box.left + x - tip.offsetWidth / 2, room - tip.offsetWidth - 4))}px`;
  }

  /** Each of `lines` has `points` with a `mean` and a `step`; a level line has one, with no step. */
  function attach(plot, { lines, start, describe, onChoose }) {
    let line = lines.find(({ points }) => points.includes(start)) ?? lines[0];
    let point = start ?? line.points.at(-1);
    let x = plot.x(point.step ?? plot.xRange[1]);
    const closest = (points, distance) => points.reduce((best, other) => (distance(other) < distance(best) ? other : best));

    function show() {
      if (point.step != null) x = plot.x(point.step);
      showAt(plot, x, plot.y(point.mean), describe(line, point));
    }

    function pointAt(event) {
      const [across, down] = plot.pointer(event);
      const distance = ({ step, mean }) => Math.hypot(step == null ? LEVEL_DISTANCE : plot.x(step) - across, plot.y(mean) - down);
      point = closest(lines.flatMap(({ points }) => points), distance);
      line = lines.find(({ points }) => points.includes(point));
      x = Math.max(plot.left, Math.min(across, plot.right));
      show();
    }

    const along = (steps) => (point = line.points[Math.max(0, Math.min(line.points.indexOf(point) + steps, line.points.length - 1))]);
    const across = (steps) => {
      line = lines.at((lines.indexOf(line) + steps) % lines.length);
      point = closest(line.points, ({ step }) => Math.abs(plot.x(step) - x));
    };
    const keys = {
      ArrowLeft: () => along(-1),
      ArrowRight: () => along(1),
      Home: () => along(-Infinity),
      End: () => along(Infinity),
      ArrowUp: () => across(-1),
      ArrowDown: () => across(1),
      Enter: () => onChoose(point),
    };

    const listeners = {
      pointermove: pointAt,
      // A finger leaves as soon as it is lifted, which is when the value can be read.
      pointerleave: (event) => event.pointerType === "mouse" && hide(),
      click: (event) => {
        pointAt(event);
        onChoose(point);
      },
      focus: show,
      blur: hide,
      keydown: (event) => {
        if (event.key === "Escape") hide();
        if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        keys[event.key]();
        show();
      },
    };
    for (const [name, listener] of Object.entries(listeners)) plot.node.addEventListener(name, listener);
    plot.node.setAttribute("tabindex", 0);
    plot.node.setAttribute("role", "application"); // so that a screen reader passes the arrow keys on
  }

  return { attach, hide };
})();
