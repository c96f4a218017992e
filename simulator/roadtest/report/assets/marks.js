// The words and signs on a replay, which keep their size as it zooms: who is who, and each incident.
"use strict";

class Marks {
  static ALTERED = { lead_brakes: "Brakes", earlier: "Earlier", later: "Later" };

  constructor(stage) {
    Object.assign(this, { stage, camera: stage.camera, context: stage.context });
  }

  /** `owner` is the driver whose traffic is drawn. */
  draw(frame, drivers, owner) {
    this.taken = [];
    this.context.font = `600 12px ${this.stage.style.fontFamily}`;
    for (const driver of drivers) this.nameDriver(driver, frame);
    this.nameAltered(owner, frame);
    for (const driver of drivers) this.nameIncidents(driver, frame);
    const [x, y, radius] = (drivers[0] ?? owner).goal;
    this.label({ x, y }, "Goal", "goal", radius * this.camera.scale + 10);
    if (this.camera.scale >= 4) this.numberAgents(frame, owner);
    this.drawScale();
  }

  nameDriver(driver, frame) {
    const pose = driverPose(driver, frame);
    if (!pose) return;
    // At the car's side, as the other drivers are most often ahead of it or behind.
    const { length, width } = driver.scene.objects[driver.agent];
    const [cos, sin] = [Math.cos, Math.sin].map((part) => Math.abs(part(pose.heading - this.camera.angle)));
    const reach = ((length * Math.min(cos, sin) + width * Math.max(cos, sin)) / 2) * this.camera.scale;
    this.label(pose, driver.role, driver.look.colour, ...(cos > sin ? [-reach - 11] : [-1, reach + 6]));
  }

  nameAltered({ altered, traffic, look }, frame) {
    const pose = look.solid && altered && Marks.ALTERED[altered.kind] && traffic.poseOf(altered.agent, frame);
    if (pose) this.label(pose, Marks.ALTERED[altered.kind], look.colour, -traffic.objects[altered.agent].length / 2 * this.camera.scale - 10);
  }

  nameIncidents(driver, frame) {
    for (const event of driver.events.filter((past) => isIncident(past) && past.frame <= frame)) {
      const place = Stage.alarmAt(driver, event);
      if (place) this.label(place, `✕ ${driver.role}: ${event.kind ?? EVENT_NAMES[event.name].toLowerCase()}`, "worse", place.radius * this.camera.scale + 11);
    }
  }

  numberAgents(frame, { traffic, agent }) {
    for (const index of traffic.driven) {
      const pose = index !== agent && traffic.poseOf(index, frame);
      const pixel = pose && this.camera.matrix.transformPoint(pose);
      if (pixel) this.write(String(index), pixel.x, pixel.y, "ink", "center");
    }
  }

  /** Write `offset` pixels below a place and `aside` to its left, or further off if other words are there. */
  label(place, text, colour, offset, aside = 0) {
    let { x, y } = this.camera.matrix.transformPoint(place);
    const half = this.context.measureText(text).width / 2 + 3;
    y += offset;
    if (aside) x -= aside + half;
    while (this.taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 14)) y += Math.sign(offset) * 7;
    this.taken.push({ x, y, half });
    this.write(text, x, y, colour, "center");
  }

  write(text, x, y, colour, textAlign) {
    const halo = { strokeStyle: this.stage.colour("ground"), lineWidth: 3.5 };
    Object.assign(this.context, halo, { fillStyle: this.stage.colour(colour), textAlign, textBaseline: "middle" });
    this.context.strokeText(text, x, y);
    this.context.fillText(text, x, y);
  }

  drawScale() {
    const metres = [1, 2, 5, 10, 20, 50, 100, 200, 500].findLast((length) => length * this.camera.scale <= 100) ?? 1;
    const [length, y] = [metres * this.camera.scale, this.stage.canvas.clientHeight - 16];
    this.write(`${metres} m`, 20 + length, y, "muted", "left");
    this.context.fillRect(14, y - 1, length, 2);
  }
}
