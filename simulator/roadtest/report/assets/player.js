// The player: its clock, its camera, and the list of its drivers with their events. drivers.js says what a driver is.
"use strict";

const Player = (() => {
  const LEAST_SCALE = 5; // pixels per metre; an episode too long to fit at this scale is followed
  const CONTACT_SCALE = 16;
  const [PAN, ZOOM] = [40, 1.4];
  const canvas = $("#stage");
  const camera = new Camera(canvas, draw);
  const stage = new Stage(canvas, camera);
  const traces = new Traces($("#traces"), seek);
  let drivers = []; // those with a track, front first
  let stops = []; // every event of theirs, in order, each with its driver and its button
  let frames, frame, animation, jumpedTo;

  const shown = () => drivers.filter((driver) => !driver.hidden);

  /** The driver whose traffic is drawn: the chosen one, and once its episode has ended, the next that drives on. */
  function trafficOwner() {
    const chosen = drivers[$("#traffic").selectedIndex];
    return [chosen, ...shown(), ...drivers].find(({ traffic }) => frame <= traffic.last) ?? chosen;
  }

  /** Show these drivers, of which the first leads. If that has no track, they are only listed. */
  function start(cast) {
    pause();
    [drivers, stops, jumpedTo] = [cast[0]?.track ? cast.filter(({ track }) => track) : [], [], null];
    fill($("#drivers"), cast.map(entry));
    if (!drivers.length) return;
    stops.sort((a, b) => a.event.frame - b.event.frame);
    frames = extent(drivers.flatMap(({ track }) => [track.first, track.last]));
    frame = frames[0];
    Object.assign($("#scrub"), { min: frames[0], max: frames[1] });
    const differs = drivers.some(({ scene, traffic }) => scene !== drivers[0].scene || Object.keys(traffic.tracks).length > 1);
    fill($("#traffic"), drivers.map((driver) => option(driver.role, driver.role))).parentNode.hidden = !differs;
    $("#driven-key").hidden = drivers[0].traffic.driven.size < 2;
    stage.setScene(drivers[0].scene);

    const [x, y] = drivers[0].goal;
    camera.align(posesOf(drivers[0].track).find(Boolean), { x, y });
    fit();
    if (camera.scale < LEAST_SCALE) Object.assign(camera, { scale: 1.5 * LEAST_SCALE, following: true });
    redraw();
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) play();
  }

  function entry(driver) {
    const plays = drivers.includes(driver);
    const onchange = (event) => {
      driver.hidden = !event.target.checked;
      redraw();
    };
    const line = (event) => {
      const text = eventText(event, SceneFilters.wanted());
      if (!plays || event.frame == null) return el("li", {}, text);
      const stop = { driver, event, button: el("button", { class: "link", onclick: () => jumpTo(stop) }, text) };
      stops.push(stop);
      return el("li", {}, stop.button);
    };
    const { result } = driver;
    const recorded = has(drivers[0]?.result.flags, "human_fails") ? "As recorded; fails by the same rules" : "As recorded";
    return el(
      "div",
      { class: "driver" },
      el("label", {}, plays && [el("input", { type: "checkbox", checked: true, onchange }), swatch(driver.look)], el("span", {}, el("b", {}, driver.role), ` ${driver.name}`)),
      el("p", { class: result ? outcomeTone(result) : "muted" }, result ? outcomeWords(result) : recorded),
      el("ol", { class: "events" }, driver.events.map(line)),
      drivers.length > 0 && !plays && el("small", {}, "This report does not hold its trajectory."),
    );
  }

  /** Go to the next incident of those shown, and from the last to the first. Without any, the ends of their episodes will do. */
  function jump() {
    const visible = stops.filter(({ driver }) => !driver.hidden);
    const incidents = visible.filter(({ event }) => isIncident(event));
    const round = incidents.length ? incidents : visible;
    const next = round.includes(jumpedTo) ? round[round.indexOf(jumpedTo) + 1] : round.find(({ event }) => event.frame >= frame);
    if (round.length) jumpTo(next ?? round[0]);
  }

  function jumpTo(stop) {
    const { driver, event } = stop;
    Object.assign(camera, { scale: Math.max(camera.scale, CONTACT_SCALE), following: false });
    camera.centre(driverPose(driver, event.frame) ?? camera);
    seek(event.frame, stop);
    canvas.scrollIntoView({ block: "nearest" });
  }

  function fit() {
    const [x, y] = drivers[0].goal;
    camera.fit([{ x, y }, ...shown().flatMap(({ track }) => posesOf(track).filter(Boolean))], 12);
    draw();
  }

  function draw() {
    if (!drivers.length) return;
    if (camera.following) camera.centre(driverPose(shown()[0] ?? drivers[0], frame) ?? camera);
    const owner = trafficOwner();
    stage.draw(frame, shown(), owner, jumpedTo?.event);
    traces.point(frame);
    const caption = $("#traffic").parentNode.hidden ? "" : `Traffic as for ${owner.role}`;
    if ($("#traffic-now").textContent !== caption) fill($("#traffic-now"), caption);
    for (const stop of stops) stop.button.ariaCurrent = stop === jumpedTo;
    $("#follow").ariaPressed = camera.following;
    $("#scrub").value = Math.round(frame);
    $("#scrub").ariaValueText = $("#clock").textContent = seconds(Math.round(frame));
  }

  function redraw() {
    if (drivers.length) traces.draw(shown(), frames);
    draw();
  }

  function seek(to, stop = null) {
    pause();
    [frame, jumpedTo] = [Math.min(Math.max(to, frames[0]), frames[1]), stop];
    draw();
  }

  function play() {
    if (frame >= frames[1]) frame = frames[0];
    jumpedTo = null;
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

  /** Call `pick` with another driven car's index when that is clicked. */
  function onPick(pick) {
    camera.onTap = (point) => pick(stage.drivenAt(point, frame, trafficOwner()));
  }

  $("#play").onclick = toggle;
  $("#scrub").oninput = (event) => seek(event.target.valueAsNumber);
  $("#contact").onclick = jump;
  $("#traffic").onchange = draw;
  $("#zoom-in").onclick = () => camera.zoom(ZOOM);
  $("#zoom-out").onclick = () => camera.zoom(1 / ZOOM);
  $("#fit").onclick = fit;
  $("#follow").onclick = () => {
    camera.following = !camera.following;
    draw();
  };
  ReplayKeys.bind(canvas, { " ": toggle, c: jump, f: fit }, { repeats: false });
  ReplayKeys.bind(canvas, {
    ArrowLeft: () => seek(Math.round(frame) - 1),
    ArrowRight: () => seek(Math.round(frame) + 1),
    "Shift+ArrowLeft": () => camera.pan(PAN, 0),
    "Shift+ArrowRight": () => camera.pan(-PAN, 0),
    "Shift+ArrowUp": () => camera.pan(0, PAN),
    "Shift+ArrowDown": () => camera.pan(0, -PAN),
    "+": () => camera.zoom(ZOOM),
    "=": () => camera.zoom(ZOOM),
    "-": () => camera.zoom(1 / ZOOM),
  });
  onWidthChange($("#replay"), redraw);
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  return { start, onPick };
})();
