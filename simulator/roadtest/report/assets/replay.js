// 4. What happened there? The player: which drives it shows, its clock and its controls.
"use strict";

const Replay = (() => {
  const LOOKS = {
    new: { colour: "new", solid: true },
    old: { colour: "old", dash: [7, 4] },
    human: { colour: "human", dash: [1.5, 3.5], thin: true },
  };
  const LEAST_SCALE = 5; // pixels per metre; a drive too long to fit at this scale is followed
  const CONTACT_SCALE = 16;
  const canvas = $("#stage");
  const camera = new Camera(canvas, draw);
  const stage = new Stage(canvas, camera);
  const traces = new Traces($("#traces"), seek);
  let drivers = []; // the policy, then the one it is compared with, then the human
  let frames, frame, animation, wanted;

  const shown = () => drivers.filter((driver) => !driver.hidden);
  const world = () => drivers[$("#traffic").selectedIndex];

  async function fetchReplay(view, row) {
    const { replay } = (wanted = row);
    const fileOf = (policy) => replay.drives.find((drive) => drive.policy === policy?.policy)?.file;
    const cast = [
      { role: view.old ? "New" : "Policy", name: shortName(view.policy, view.old), look: LOOKS.new, file: fileOf(view.policy) },
      { role: "Old", name: view.old && shortName(view.old, view.policy), look: LOOKS.old, file: fileOf(view.old) },
      { role: "Human", name: "", look: LOOKS.human, file: replay.human },
    ].filter((driver) => driver.file);
    const [scene, ...drives] = await Promise.all([replay.scene, ...cast.map((driver) => driver.file)].map(load));
    return { view, row, scene, cast: cast.map((driver, k) => ({ ...driver, ...drives[k], events: eventsOf(drives[k]) })) };
  }

  const faultComesLater = (drive) => drive.at_fault_step != null && drive.at_fault_step !== drive.collision_step;

  function eventsOf(drive) {
    const events = [
      { name: "collision", frame: drive.collision_step },
      { name: "collision", frame: faultComesLater(drive) ? drive.at_fault_step : null },
      { name: "off-road", frame: drive.offroad_step },
    ];
    return events.filter((event) => event.frame != null);
  }

  function start({ view, row, scene, cast }) {
    if (row !== wanted) return; // another policy was chosen while this loaded
    pause();
    drivers = cast;
    frames = extent(drivers.flatMap(({ track }) => [track.first, track.last]));
    frame = frames[0];
    Object.assign($("#scrub"), { min: frames[0], max: frames[1] });
    stage.setScene(scene, row.replay.agent);
    describe(view, row, scene);
    offer();

    const [x, y] = drivers[0].goal;
    camera.align(poseAt(drivers[0].track, frame), { x, y });
    fit();
    if (camera.scale < LEAST_SCALE) Object.assign(camera, { scale: 1.5 * LEAST_SCALE, following: true });
    redraw();
    $("#replay").scrollIntoView();
    canvas.focus({ preventScroll: true });
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) play();
  }

  function describe(view, row, scene) {
    const attempt = row.drives > 1 && `episode ${row.replay.episode}, agent ${row.replay.agent}`;
    const oldIsGone = view.old && !drivers.some((driver) => driver.role === "Old") && "the old drive is not stored";
    const facts = [row.classes.join(", "), row.change, attempt, oldIsGone].filter(Boolean).join(" · ");
    const link = { policy: view.policy.policy, ...(view.old && { against: view.comparison.against }), class: row.behaviour, scene: row.name };
    fill($("#replay-title"), row.name, el("small", {}, facts, " · ", el("a", { href: `?${new URLSearchParams(link)}` }, "link to this replay")));
    const entry = (driver) => {
      const onchange = (event) => {
        driver.hidden = !event.target.checked;
        redraw();
      };
      const name = el("span", {}, el("b", {}, driver.role), ` ${driver.name}`);
      return el("label", {}, el("input", { type: "checkbox", checked: true, onchange }), swatch(driver.look), name, el("small", {}, story(driver, scene)));
    };
    fill($("#drivers"), drivers.map(entry));
    fill($("#traffic"), drivers.map((driver) => option(driver.role, driver.role)));
    $("#traffic").parentNode.hidden = drivers.every((driver) => !Object.keys(driver.others).length);
    const first = contacts()[0];
    fill($("#contact"), !first ? "No contact" : first.name === "collision" ? "Jump to contact" : "Jump to off-road").disabled = !first;
  }

  function story(driver, scene) {
    if (driver.flags == null) return has(drivers[0].flags, "human_fails") ? "As recorded; fails by the same rules" : "As recorded";
    const parts = driver.events.map(({ name, frame: when }) => {
      if (name !== "collision") return `${name} at ${seconds(when)}`;
      if (when !== driver.collision_step) return `another at ${seconds(when)} (at fault)`;
      const other = scene.objects[driver.collided_with];
      const fault = faultComesLater(driver) ? "not at fault" : faultOf(driver.flags & ~report.flags.vru_collision).toLowerCase();
      return `collision${other ? ` with a ${other.kind}` : ""} at ${seconds(when)}${fault && ` (${fault})`}`;
    });
    if (driver.offroad_step == null && has(driver.flags, "offroad")) parts.push("off-road");
    if (driver.red_light_step != null) parts.push(`crossed a light logged as red at ${seconds(driver.red_light_step)}`);
    return capital([...parts, has(driver.flags, "missed_goal") ? "missed the goal" : "reached the goal"].join(", "));
  }

  /** Collisions before off-road, and the policy's before the old one's. */
  function contacts() {
    const events = drivers.flatMap((driver) => driver.events.map((event) => ({ ...event, driver })));
    return events.sort((a, b) => (b.name === "collision") - (a.name === "collision"));
  }

  /** Go to the first contact, or from one to the next. */
  function jump() {
    const all = contacts();
    if (!all.length) return;
    const next = all[(all.findLastIndex((event) => event.frame === frame) + 1) % all.length];
    $("#traffic").selectedIndex = drivers.indexOf(next.driver);
    Object.assign(camera, { scale: Math.max(camera.scale, CONTACT_SCALE), following: false });
    camera.centre(driverPose(next.driver, next.frame) ?? camera);
    seek(next.frame);
  }

  function fit() {
    const [x, y] = drivers[0].goal;
    camera.fit([{ x, y }, ...shown().flatMap(({ track }) => posesOf(track).filter(Boolean))], 12);
    draw();
  }

  function draw() {
    if (!drivers.length) return;
    if (camera.following) camera.centre(driverPose(shown()[0] ?? drivers[0], frame) ?? camera);
    stage.draw(frame, shown(), world());
    traces.point(frame);
    $("#follow").ariaPressed = camera.following;
    $("#scrub").value = Math.round(frame);
    $("#scrub").ariaValueText = $("#clock").textContent = seconds(Math.round(frame));
  }

  function redraw() {
    if (drivers.length) traces.draw(shown(), frames);
    draw();
  }

  function seek(to) {
    pause();
    frame = Math.min(Math.max(to, frames[0]), frames[1]);
    draw();
  }

  function play() {
    if (frame >= frames[1]) frame = frames[0];
    let before;
    const tick = (now) => {
      // A hidden tab gets no ticks, and should go on from where it was.
      frame += (Math.min(now - (before ?? now), 200) / 1000 / report.frame_seconds) * $("#pace").value;
      before = now;
      if (frame >= frames[1]) return seek(frame);
      draw();
      animation = requestAnimationFrame(tick);
    };
    animation = requestAnimationFrame(tick);
    fill($("#play"), "❚❚ Pause");
  }

  function pause() {
    cancelAnimationFrame(animation);
    animation = null;
    fill($("#play"), "▶ Play");
  }

  const toggle = () => (animation ? seek(Math.round(frame)) : play());

  function onKey(event) {
    const PAN = 40;
    const [zoomIn, zoomOut] = [() => camera.zoom(1.4), () => camera.zoom(1 / 1.4)];
    const pans = { ArrowLeft: [PAN, 0], ArrowRight: [-PAN, 0], ArrowUp: [0, PAN], ArrowDown: [0, -PAN] };
    const actions = {
      " ": toggle,
      ArrowLeft: () => seek(Math.round(frame) - 1),
      ArrowRight: () => seek(Math.round(frame) + 1),
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
      c: jump,
      f: fit,
    };
    const action = event.shiftKey && pans[event.key] ? () => camera.pan(...pans[event.key]) : actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** Show the player or its placeholder, with the ways on that the scene table now offers. */
  function offer() {
    const [before, after] = [Scenes.neighbour(-1), Scenes.neighbour(1)];
    $("#player").hidden = $("#replay-steps").hidden = !drivers.length;
    $("#no-replay").hidden = drivers.length > 0;
    $("#previous-replay").disabled = !before;
    $("#next-replay").disabled = $("#first-replay").hidden = !after;
    fill($("#no-replay-text"), after ? "Choose a scene in the table above." : "None of the scenes in the table above has a replay.");
  }

  function close() {
    pause();
    [drivers, wanted] = [[], null];
  }

  $("#play").onclick = toggle;
  $("#scrub").oninput = (event) => seek(event.target.valueAsNumber);
  $("#contact").onclick = jump;
  $("#traffic").onchange = draw;
  $("#zoom-in").onclick = () => camera.zoom(1.4);
  $("#zoom-out").onclick = () => camera.zoom(1 / 1.4);
  $("#fit").onclick = fit;
  $("#follow").onclick = () => {
    camera.following = !camera.following;
    draw();
  };
  $("#previous-replay").onclick = () => Scenes.play(Scenes.neighbour(-1));
  $("#next-replay").onclick = $("#first-replay").onclick = () => Scenes.play(Scenes.neighbour(1));
  canvas.onkeydown = onKey;
  onWidthChange($("#replay"), redraw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  fill(
    $("#replay-note"),
    `Pink marks pedestrians and cyclists, and orange whoever was hit. A time to collision under ${report.ttc.bound} s (shaded) is unsafe. `,
    "Bars across a lane are its traffic light, thickest at red. Logged lights are often wrong, and drive-2.0 and drive-3.0 policies cannot see them. ",
    "Drag to pan; pinch, or scroll with Ctrl, to zoom. Keys: Space, ← →, + −, C for contact, F to fit.",
    el("br"),
    `This report keeps ${plural(report.replays.kept, "replay")} (report.replays allows ${count(report.replays.limit)}), of drives whose rollouts and maps are still stored: `,
    "first the scenes that each run's newest checkpoint broke or fixed, then its failures, then changes at earlier checkpoints, then the rest. ",
    "For any other scene, roadtest render makes a video.",
  );
  return { open: latestOnly(fetchReplay, start), offer, close };
})();
