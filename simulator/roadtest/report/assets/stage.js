// Drawing one moment of a replay, from above. replay_data.py describes the data.
"use strict";

/** Where a track is at a frame, which may lie between two; null if it is not on the road then. */
function poseAt(track, frame) {
  const at = (whole) => {
    if (!track || whole < track.first || whole > track.last) return null;
    const [x, y, heading] = [track.x, track.y, track.heading].map((values) => values[values.length > 1 ? whole - track.first : 0]);
    return x == null ? null : { x, y, heading };
  };
  const [before, after, share] = [at(Math.floor(frame)), at(Math.ceil(frame)), frame % 1];
  if (!before || !after || isJump(before, after)) return before;
  const turn = after.heading - before.heading;
  return {
    x: before.x + share * (after.x - before.x),
    y: before.y + share * (after.y - before.y),
    heading: before.heading + share * Math.atan2(Math.sin(turn), Math.cos(turn)),
  };
}

/** Nothing drives 15 m in a frame: PufferDrive has put it back at its start. */
const isJump = (from, to) => Math.hypot(to.x - from.x, to.y - from.y) > 15;

/** A track's poses up to a frame, with null where it was absent. */
function posesOf(track, until = track.last) {
  const frames = Math.max(Math.floor(Math.min(until, track.last)) - track.first + 1, 0);
  return Array.from({ length: frames }, (_, k) => poseAt(track, track.first + k));
}

/** A driver whose episode has ended stays where it was. */
const driverPose = (driver, frame) => poseAt(driver.track, Math.min(frame, driver.track.last));

class Stage {
  static ALARM_FRAMES = 15;
  // Each light's colour, and its thickness in metres for those who cannot tell the colours apart.
  static LIGHTS = { r: ["red-light", 0.9], a: ["amber-light", 0.65], g: ["goal", 0.35] };

  constructor(canvas, camera) {
    Object.assign(this, { canvas, camera, context: canvas.getContext("2d"), style: getComputedStyle(canvas) });
  }

  setScene(scene, agent) {
    Object.assign(this, { scene, agent, roads: new Roads(scene.roads) });
  }

  colour(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /** `drivers` are those to show, front first. The traffic is as it was in the drive `world`. */
  draw(frame, drivers, world) {
    const { canvas, context } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    context.fillStyle = this.colour("ground");
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.lineJoin = context.lineCap = "round";
    context.scale(devicePixelRatio, devicePixelRatio);

    context.save();
    const { a, b, c, d, e, f } = this.camera.matrix;
    context.transform(a, b, c, d, e, f);
    this.drawRoads();
    this.drawSignals(frame);
    this.drawGoal(world.goal);
    const backFirst = [...drivers].reverse();
    for (const driver of backFirst) this.drawPath(driver, frame);
    this.drawTraffic(frame, world);
    for (const driver of backFirst) this.drawDriver(driver, frame);
    for (const driver of backFirst) this.drawAlarms(driver, frame);
    context.restore();

    context.font = `600 12px ${this.style.fontFamily}`;
    this.drawLabels(frame, drivers, world);
    this.drawScale();
  }

  /** Outline a path that is in metres with a line that is in pixels. */
  outline(path, colour, pixels, { dash = [], alpha = 1 } = {}) {
    const { context, camera } = this;
    Object.assign(context, { strokeStyle: this.colour(colour), lineWidth: pixels / camera.scale, globalAlpha: alpha });
    context.setLineDash(dash.map((length) => length / camera.scale));
    context.stroke(path);
    context.globalAlpha = 1;
  }

  paint(path, colour, alpha = 1) {
    Object.assign(this.context, { fillStyle: this.colour(colour), globalAlpha: alpha });
    this.context.fill(path);
    this.context.globalAlpha = 1;
  }

  drawRoads() {
    for (const strip of this.roads.underLanes) this.paint(...strip);
    this.outline(this.roads.lane, "tarmac", Roads.LANE_METRES * this.camera.scale);
    for (const strip of this.roads.overLanes) this.paint(...strip);
    this.paint(this.roads.crosswalk, "kerb", 0.16);
    this.outline(this.roads.line, "marking", 1.5);
    this.outline(this.roads.edge, "kerb", 1.3);
  }

  drawSignals(frame) {
    this.context.lineCap = "butt";
    for (const { line, lights } of this.scene.signals) {
      const [colour, metres] = Stage.LIGHTS[lights[Math.floor(frame)]] ?? [];
      if (colour) this.outline(pathThrough([pointsOf(line)]), colour, metres * Math.max(this.camera.scale, 6));
    }
    this.context.lineCap = "round";
  }

  drawGoal([x, y, radius]) {
    const circle = new Path2D();
    circle.arc(x, y, radius, 0, 2 * Math.PI);
    this.paint(circle, "goal", 0.14);
    this.outline(circle, "goal", 1.5);
  }

  drawPath({ track, look }, frame) {
    const pathOf = (poses) => {
      const path = new Path2D();
      poses.forEach((pose, k) => pose && path[poses[k - 1] && !isJump(poses[k - 1], pose) ? "lineTo" : "moveTo"](pose.x, pose.y));
      return path;
    };
    this.outline(pathOf(posesOf(track)), look.colour, 1.2, { dash: look.dash, alpha: 0.3 });
    this.outline(pathOf([...posesOf(track, frame), poseAt(track, frame)]), look.colour, look.thin ? 1.4 : 2.2, look);
  }

  drawTraffic(frame, world) {
    this.scene.objects.forEach((object, index) => {
      const pose = index !== this.agent && poseAt(index in world.others ? world.others[index] : object.track, frame);
      if (!pose) return;
      const shape = this.shape(object, pose);
      const hit = index === world.collided_with && frame >= world.collision_step;
      this.paint(shape.body, hit ? "worse" : object.kind === "vehicle" ? "vehicle" : "vru");
      if (object.kind === "vehicle") this.outline(shape.nose, "ground", 1.2);
    });
  }

  drawDriver(driver, frame) {
    const pose = driverPose(driver, frame);
    if (!pose) return;
    const { body, nose } = this.shape(this.scene.objects[this.agent], pose);
    const alpha = frame > driver.track.last ? 0.45 : 1;
    const { colour, dash, solid } = driver.look;
    this.paint(body, colour, alpha * (solid ? 0.92 : 0.16));
    this.outline(body, colour, 1.8, { dash, alpha });
    this.outline(nose, solid ? "ground" : colour, 1.4, { alpha });
  }

  /** A ring that fades, around each collision or departure from the road. */
  drawAlarms({ track, events }, frame) {
    for (const event of events) {
      const [age, pose] = [(frame - event.frame) / Stage.ALARM_FRAMES, poseAt(track, event.frame)];
      if (!pose || age < 0 || age >= 1) continue;
      const ring = new Path2D();
      ring.arc(pose.x, pose.y, this.alarmRadius, 0, 2 * Math.PI);
      this.outline(ring, "worse", 2.5, { alpha: 1 - age ** 2 });
    }
  }

  get alarmRadius() {
    return this.scene.objects[this.agent].length / 2 + 2;
  }

  /** A true-size box, and a chevron that shows its front. A pedestrian is a disc that never shrinks from sight. */
  shape({ kind, length, width }, { x, y, heading }) {
    const [body, nose] = [new Path2D(), new Path2D()];
    const point = (along, left) => [x + along * Math.cos(heading) - left * Math.sin(heading), y + along * Math.sin(heading) + left * Math.cos(heading)];
    if (kind === "pedestrian") body.arc(x, y, Math.max(length / 2, width / 2, 3 / this.camera.scale), 0, 2 * Math.PI);
    else for (const [along, left] of [[1, 1], [1, -1], [-1, -1], [-1, 1]]) body.lineTo(...point((along * length) / 2, (left * width) / 2));
    body.closePath();
    for (const [back, left] of [[0.55, 0.28], [0.25, 0], [0.55, -0.28]]) nose.lineTo(...point(length / 2 - back * width, left * width));
    return { body, nose };
  }

  drawLabels(frame, drivers, world) {
    const taken = [];
    const { length, width } = this.scene.objects[this.agent];
    const { angle, scale } = this.camera;
    const label = (place, text, colour, offset, aside = 0) => {
      let { x, y } = this.camera.matrix.transformPoint(place);
      const half = this.context.measureText(text).width / 2 + 3;
      y += offset;
      if (aside) x -= aside + half;
      while (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 14)) y += Math.sign(offset) * 7;
      taken.push({ x, y, half });
      this.write(text, x, y, colour, "center");
    };
    for (const driver of drivers) {
      const pose = driverPose(driver, frame);
      if (!pose) continue;
      // At the car's side, as the other drivers are most often ahead of it or behind.
      const [cos, sin] = [Math.cos, Math.sin].map((part) => Math.abs(part(pose.heading - angle)));
      const reach = ((length * Math.min(cos, sin) + width * Math.max(cos, sin)) / 2) * scale;
      label(pose, driver.role, driver.look.colour, ...(cos > sin ? [-reach - 11] : [-1, reach + 6]));
    }
    for (const driver of drivers) {
      for (const event of driver.events.filter((each) => each.frame <= frame)) {
        const pose = poseAt(driver.track, event.frame);
        if (pose) label(pose, `✕ ${driver.role}: ${event.name}`, "worse", this.alarmRadius * scale + 11);
      }
    }
    label({ x: world.goal[0], y: world.goal[1] }, "Goal", "goal", world.goal[2] * scale + 10);
  }

  write(text, x, y, colour, textAlign) {
    const halo = { strokeStyle: this.colour("ground"), lineWidth: 3.5 };
    Object.assign(this.context, halo, { fillStyle: this.colour(colour), textAlign, textBaseline: "middle" });
    this.context.strokeText(text, x, y);
    this.context.fillText(text, x, y);
  }

  drawScale() {
    const metres = [1, 2, 5, 10, 20, 50, 100, 200, 500].findLast((length) => length * this.camera.scale <= 130) ?? 1;
    const [length, y] = [metres * this.camera.scale, this.canvas.clientHeight - 16];
    this.write(`${metres} m`, 20 + length, y, "muted", "left");
    this.context.fillRect(14, y - 1, length, 2);
  }
}
