// Small SVG plots: axes, lines, bands and intervals.
"use strict";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** The least and greatest of the values that are present, kept apart. */
function extent(values) {
  const present = values.filter((value) => value != null);
  if (!present.length) return [0, 1];
  const [low, high] = [present.reduce((a, b) => Math.min(a, b)), present.reduce((a, b) => Math.max(a, b))];
  return low < high ? [low, high] : [Math.min(low, 0), high > 0 ? high : 1];
}

/** About `wanted` round numbers, from at or below `low` to at or above `high`. */
function ticks([low, high], wanted, leastStep = 0) {
  const rough = Math.max((high - low) / wanted, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.75);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, k) => (first + k) * step);
}

class Plot {
  /** `x` and `y` each give a `range` and a `label` for a tick. The y range grows to round numbers. */
  constructor({ width, height, x, y, description }) {
    const [left, right, top, bottom] = [42, width - 10, 10, height - 22];
    const yTicks = ticks(y.range, height / 42);
    const xTicks = ticks(x.range, width / 75, 1).filter((tick) => tick >= x.range[0] && tick <= x.range[1]);
    Object.assign(this, { left, right, top, bottom, xRange: x.range });
    this.x = (value) => left + ((value - x.range[0]) / (x.range[1] - x.range[0])) * (right - left);
    this.y = (value) => bottom - ((value - yTicks[0]) / (yTicks.at(-1) - yTicks[0])) * (bottom - top);
    this.node = svg(
      "svg",
      { class: "plot", width, height, role: "img", "aria-label": description },
      yTicks.map((tick) => [
        svg("line", { class: "grid", x1: left, x2: right, y1: this.y(tick), y2: this.y(tick) }),
        svg("text", { x: left - 7, y: this.y(tick) + 4, "text-anchor": "end" }, y.label(tick)),
      ]),
      xTicks.map((tick) => svg("text", { x: this.x(tick), y: height - 5, "text-anchor": "middle" }, x.label(tick))),
    );
  }

  add(tag, attributes, ...children) {
    return this.node.appendChild(svg(tag, attributes, children));
  }

  /** Points are [x, y]. A null y breaks the line, and a point between two breaks shows as a dot. */
  line(points, look) {
    const moves = points.map(([x, y], k) => (y == null ? "" : `${points[k - 1]?.[1] == null ? "M" : "L"}${this.x(x)},${this.y(y)}`));
    this.add("path", { d: moves.join(""), ...stroke(look) });
    points.forEach(([x, y], k) => {
      if (y != null && points[k - 1]?.[1] == null && points[k + 1]?.[1] == null) this.dot(x, y, look, 2);
    });
  }

  /** Points are [x, low, high]. */
  band(points, look) {
    const known = points.filter(([, low]) => low != null);
    const edge = (side) => known.map((point) => `${this.x(point[0])},${this.y(point[side])}`);
    this.add("polygon", { class: "band", points: [...edge(1), ...edge(2).reverse()].join(" "), style: ink(look) });
  }

  dot(x, y, look, r, kind = "dot") {
    return this.add("circle", { class: kind, cx: this.x(x), cy: this.y(y), r, style: ink(look) });
  }

  /** Where a pointer event fell, in the plot's pixels. */
  pointer(event) {
    const box = this.node.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }
}

// A look is { colour: the name of a CSS variable, dash: lengths, thin }.
const ink = (look) => `color: var(--${look.colour})`;
const stroke = (look) => ({ class: look.thin ? "line thin" : "line", style: ink(look), "stroke-dasharray": look.dash?.join(" ") });
const swatch = (look) => svg("svg", { class: "swatch", "aria-hidden": "true" }, svg("path", { d: "M0,5H24", ...stroke(look) }));

/** One estimate with its interval, on a scale from `low` to `high`. `tolerance` shades that far around zero. */
function intervalBar(value, row, [low, high], tone, tolerance) {
  const share = (at) => (100 * (at - low)) / (high - low);
  const across = (from, to, kind) => svg("line", { class: kind, x1: `${share(from)}%`, x2: `${share(to)}%`, y1: "50%", y2: "50%" });
  return svg(
    "svg",
    { class: `interval ${tone}`, "aria-hidden": "true" },
    across(low, high, "axis"),
    tolerance != null && [
      svg("rect", { x: `${share(-tolerance)}%`, width: `${share(tolerance) - share(-tolerance)}%`, height: "100%" }),
      svg("line", { class: "zero", x1: `${share(0)}%`, x2: `${share(0)}%`, y1: 0, y2: "100%" }),
    ],
    row.ci_low != null && across(row.ci_low, row.ci_high),
    svg("circle", { cx: `${share(value)}%`, cy: "50%", r: 4 }),
  );
}
