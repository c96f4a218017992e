// Speed and time to collision under the replay. Clicking or dragging in either moves through time.
"use strict";

class Traces {
  constructor(node, seek) {
    Object.assign(this, { node, seek, charts: [] });
  }

  draw(drivers, frames) {
    const kinds = [
      { title: "Speed", key: "speed", unit: "m/s", range: extent([0, ...drivers.flatMap((driver) => driver.speed)]) },
      { title: "Time to collision", key: "ttc", unit: "s", range: [0, report.ttc.horizon], unsafe: report.ttc.bound, clear: report.ttc.horizon },
    ];
    const figures = kinds.map(({ title, unit }) => el("figure", {}, el("figcaption", {}, el("h3", {}, `${title}, ${unit}`), el("small"))));
    fill(this.node, figures);
    this.drivers = drivers;
    this.charts = kinds.map((kind, k) => this.chart(figures[k], kind, frames));
  }

  chart(figure, { title, key, range: values, unsafe, clear }, frames) {
    // With no collision in sight, the line runs along the horizon. It breaks only where the driver is absent.
    const level = (driver, frame) => valueAt(driver, key, frame) ?? (valueAt(driver, "speed", frame) == null ? null : clear);
    const reading = (driver, frame) => valueAt(driver, key, frame)?.toFixed(1) ?? (level(driver, frame) == null ? NOTHING : `>${clear}`);
    const plot = new Plot({
      width: figure.clientWidth,
      height: 120,
      x: { range: frames.map((frame) => frame * report.frame_seconds), label: (time) => `${time} s` },
      y: { range: values, label: compact.format },
      description: `${title} over time`,
    });
    if (unsafe) {
      const [y, width] = [plot.y(unsafe), plot.right - plot.left];
      plot.add("rect", { class: "bound", x: plot.left, y, width, height: plot.bottom - y });
    }
    for (const driver of [...this.drivers].reverse()) {
      plot.line(driver[key].map((_, k) => driver.track.first + k).map((frame) => [frame * report.frame_seconds, level(driver, frame)]), driver.look);
      for (const event of driver.events.filter(isIncident)) {
        const [x, y] = [plot.x(event.frame * report.frame_seconds), plot.y(level(driver, event.frame) ?? 0) + 5];
        plot.add("text", { class: "event", x, y, "text-anchor": "middle", style: ink(driver.look) }, "✕");
      }
    }
    plot.node.onpointerdown = plot.node.onpointermove = (event) => {
      const share = (plot.pointer(event)[0] - plot.left) / (plot.right - plot.left);
      if (event.buttons) this.seek(Math.round(frames[0] + share * (frames[1] - frames[0])));
    };
    figure.append(plot.node);
    const cursor = plot.add("line", { class: "cursor", y1: plot.top, y2: plot.bottom });
    return { reading, plot, cursor, readout: figure.querySelector("small") };
  }

  point(frame) {
    for (const { reading, plot, cursor, readout } of this.charts) {
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, plot.x(frame * report.frame_seconds));
      readout.textContent = this.drivers.map((driver) => `${driver.role} ${reading(driver, frame)}`).join(" · ");
    }
  }
}

const valueAt = (driver, key, frame) => driver[key][Math.round(frame) - driver.track.first];
