// Drawing one moment of a replay, from above.
"use strict";

class Stage {
  static ALARM_FRAMES = 15;
  // Each light's colour, and its thickness in metres for those who cannot tell the colours apart.
  static LIGHTS = { r: ["red-light", 0.9], a: ["amber-light", 0.65], g: ["goal", 0.35] };

  constructor(canvas, camera) {
    Object.assign(this, { canvas, camera, context: canvas.getContext("2d"), style: getComputedStyle(canvas) });
    this.marks = new Marks(this);
  }

  setScene(scene) {
    Object.assign(this, { scene, roads: new Roads(scene.roads) });
  }

  colour(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /** `drivers` are those to show, front first. The traffic is `owner`'s. `stressed` is an event that stands out. */
  draw(frame, drivers, owner, stressed) {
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
    this.drawGoal((drivers[0] ?? owner).goal);
    const backFirst = [...drivers].reverse();
    for (const driver of backFirst) this.drawPath(driver, frame);
    this.drawTraffic(frame, owner);
    for (const driver of backFirst) this.drawDriver(driver, frame);
    for (const driver of backFirst) this.drawStruck(driver, frame, owner);
    for (const driver of backFirst) this.drawAltered(driver, frame);
    for (const driver of backFirst) this.drawAlarms(driver, frame, stressed);
    context.restore();
    this.marks.draw(frame, drivers, owner);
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

  drawTraffic(frame, { traffic, agent }) {
    traffic.objects.forEach((object, index) => {
      const pose = index !== agent && traffic.poseOf(index, frame);
      if (!pose) return;
      const [{ body, nose }, isDriven] = [this.shape(object, pose), traffic.driven.has(index)];
      this.paint(body, object.kind !== "vehicle" ? "vru" : isDriven ? "driven" : "vehicle");
      if (isDriven) this.outline(body, "ink", 1.2);
      if (object.kind === "vehicle") this.outline(nose, "ground", 1.2);
    });
  }

  /** Whoever a driver hits, as they moved in its own episode. If the traffic has them elsewhere, they are outlined before that, too. */
  drawStruck({ events, traffic, look }, frame, owner) {
    for (const { other, frame: when } of events.filter((event) => event.other != null)) {
      const drawn = owner.traffic.poseOf(other, frame);
      const pose = frame <= traffic.last ? traffic.poseOf(other, frame) : drawn;
      if (!pose) continue;
      const { body } = this.shape(traffic.objects[other], pose);
      if (frame >= when) this.paint(body, "worse", look.solid ? 1 : 0.4);
      if (frame >= when) this.outline(body, look.solid ? "ground" : "worse", 1.5, look);
      else if (!drawn || Math.hypot(drawn.x - pose.x, drawn.y - pose.y) > 0.3) this.outline(body, look.colour, 1.2, look);
    }
  }

  /** The road user that a breaking point changes, where it was in this driver's episode. */
  drawAltered({ altered, agent, traffic, look }, frame) {
    const pose = altered && altered.agent !== agent && frame <= traffic.last && traffic.poseOf(altered.agent, frame);
    if (pose) this.outline(this.shape(traffic.objects[altered.agent], pose).body, look.colour, 2, look);
  }

  /** The index of the driven car, other than `owner`, that is at a point of the scene. */
  drivenAt({ x, y }, frame, { traffic, agent }) {
    const distance = (pose) => (pose ? Math.hypot(pose.x - x, pose.y - y) : Infinity);
    const near = [...traffic.driven].filter((index) => index !== agent && distance(traffic.poseOf(index, frame)) <= traffic.objects[index].length / 2);
    return near.sort((a, b) => distance(traffic.poseOf(a, frame)) - distance(traffic.poseOf(b, frame)))[0];
  }

  drawDriver(driver, frame) {
    const pose = driverPose(driver, frame);
    if (!pose) return;
    const { body, nose } = this.shape(driver.scene.objects[driver.agent], pose);
    const alpha = frame > driver.track.last ? 0.45 : 1;
    const { colour, dash, solid } = driver.look;
    this.paint(body, colour, alpha * (solid ? 0.92 : 0.16));
    this.outline(body, colour, 1.8, { dash, alpha });
    this.outline(nose, solid ? "ground" : colour, 1.4, { alpha });
  }

  /** A ring at each incident, which fades to a trace. */
  drawAlarms(driver, frame, stressed) {
    for (const event of driver.events.filter(isIncident)) {
      const [age, place] = [(frame - event.frame) / Stage.ALARM_FRAMES, Stage.alarmAt(driver, event)];
      if (!place || age < 0) continue;
      const ring = new Path2D();
      ring.arc(place.x, place.y, place.radius, 0, 2 * Math.PI);
      this.outline(ring, "worse", event === stressed ? 4 : age < 1 ? 2 : 1, { alpha: Math.max(1 - age ** 2, 0.35) });
    }
  }

  /** The circle that marks an incident: around whoever was hit, or else around the driver. */
  static alarmAt({ traffic, agent }, { frame, other }) {
    const index = other != null && traffic.poseOf(other, frame) ? other : agent;
    const pose = traffic.poseOf(index, frame);
    return pose && { ...pose, radius: traffic.objects[index].length / 2 + 1 };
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
}
