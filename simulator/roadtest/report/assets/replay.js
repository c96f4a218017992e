// What happened there? The open scene: which attempt is shown, beside whom, and the way to the next.
"use strict";

const Replay = (() => {
  let asked, neighbours;

  const addressed = () => ({ episode: Address.get("episode"), agent: Address.get("agent"), stress: Address.get("stress") });

  async function fetchReplay(request) {
    const { view, row, episode, agent } = request;
    const find = Robustness.addressedFind(view, row);
    const { cast, ...shown } = await (find ? Casts.ofFind(view, row, find) : Casts.ofScene(view, row, { episode, agent }));
    const drivers = await Promise.all(cast.filter(Boolean).map((member) => loadDriver(member, shown.attempt?.agent)));
    return { request, ...shown, find, drivers };
  }

  function start({ request, attempts, attempt, old, find, drivers }) {
    if (request !== asked) return; // it was closed while this loaded
    const { view, row } = request;
    const playable = Boolean(drivers[0]?.track);
    $("#no-replay").hidden = true;
    $("#player").hidden = false;
    $("#player").classList.toggle("unplayed", !playable);
    if (attempts.length > 1) {
      // Which is the most telling depends on the filters, and those may change while it is open.
      Address.replace({ episode: attempt.episode, agent: attempt.agent });
      Object.assign(request, addressed());
    }
    const link = el("a", { href: Address.query() }, "Link");
    const facts = [find ? `margin ${find.margin.toFixed(2)}` : row.change, attempt && Attempts.name(attempt, attempts), row.classes.join(", ")].filter(Boolean);
    fill($("#replay-title"), el("span", {}, row.name), " ", el("small", {}, link, facts.map((fact) => ` · ${fact}`)));
    drawChoices(row, attempts, attempt);
    Player.start(drivers);
    Video.show({ view, row, find, attempt, old, playable, episodes: Attempts.distinct(attempts, "episode").length });
    // A menu that leads to another attempt keeps its place on the screen, and with the step buttons the focus.
    if (!$("#attempt").contains(document.activeElement)) bringIntoView();
  }

  function bringIntoView() {
    $("#player").scrollIntoView();
    if ($("#replay-steps").contains(document.activeElement)) return;
    ($("#player").classList.contains("unplayed") ? $("#video summary") : $("#stage")).focus({ preventScroll: true });
  }

  function drawChoices(row, attempts, attempt) {
    const together = (episode) => attempts.filter((other) => other.episode === episode);
    const summary = (group) => {
      const failures = group.filter(({ flags }) => has(flags, "failed")).length;
      return group.length > 1 && failures ? `${count(failures)} of ${count(group.length)} failed` : outcomeWords(group[0]);
    };
    const choices = {
      episode: Attempts.distinct(attempts, "episode").map((episode) => option(episode, `${episode}: ${summary(together(episode))}`)),
      agent: together(attempt?.episode).map((other) => option(other.agent, `${other.agent}: ${outcomeWords(other)}`)),
    };
    const show = (changes) => Scenes.choose(row, { ...attempt, ...changes });
    for (const [key, options] of Object.entries(choices)) {
      const menu = fill($(`#${key}`), options);
      menu.value = attempt?.[key];
      menu.parentNode.hidden = options.length < 2;
      menu.onchange = () => show({ [key]: menu.value });
    }
    $("#attempt").hidden = attempts.length < 2;
    Player.onPick((agent) => Attempts.twin(attempts, { ...attempt, agent }) && show({ agent }));
  }

  const fetchAndStart = latestOnly(fetchReplay, start);

  /** Show a row at the attempt in the address. If that is open already it plays on, and only with `insist` is gone to. */
  function open(view, row, insist) {
    const request = { view, row, ...addressed() };
    const isOpen = asked && Object.keys(request).every((key) => request[key] === asked[key]);
    if (insist || !isOpen) fetchAndStart((asked = request));
  }

  function close() {
    asked = null;
    Player.start([]);
    Video.hide();
    $("#player").hidden = true;
    $("#no-replay").hidden = false;
  }

  /** Show the ways on that the scene table now offers. */
  function offer(place) {
    const { number, total, before, after } = (neighbours = place);
    fill($("#replay-place"), number > 0 && `${count(number)} of ${count(total)}`);
    $("#replay-title a")?.setAttribute("href", Address.query());
    // Not `disabled`, which would take the focus from whoever steps to the end.
    $("#previous-replay").ariaDisabled = !before;
    $("#next-replay").ariaDisabled = $("#first-replay").hidden = !after;
    fill($("#no-replay-text"), after ? "Choose a scene in the table above." : "None of the scenes in the table above has a replay. Choose one for its video.");
  }

  const step = (way) => neighbours[way] && Scenes.choose(neighbours[way], { stress: neighbours.stress });

  $("#previous-replay").onclick = () => step("before");
  $("#next-replay").onclick = $("#first-replay").onclick = () => step("after");
  ReplayKeys.bind($("#player"), { p: () => step("before"), n: () => step("after") }, { repeats: false });
  fill(
    $("#replay-note"),
    `A time to collision under ${report.ttc.bound} s (shaded) is unsafe. `,
    "Bars across a lane are its traffic light, thickest at red. Logged lights are often wrong, and drive-2.0 and drive-3.0 policies cannot see them. ",
    "Drag to pan; pinch, or scroll with Ctrl, to zoom. Keys: Space to play, ← → for a frame, C for the next event, N and P for the next and previous scene, + −, F to fit.",
    el("br"),
    `This report keeps ${plural(report.replays.kept, "replay")} (report.replays allows ${count(report.replays.limit)}): `,
    "first the scenes that each run's newest checkpoint broke or fixed and those that its findings name, then its failures, then changes at earlier checkpoints. Breaking points have as many again.",
  );
  return { open, offer, close };
})();
