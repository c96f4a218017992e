// A scene's video. One may be rendered at any time after the report, so the page looks for it when asked.
// video_links.py says where.
"use strict";

const Video = (() => {
  const panel = $("#video");
  let subject;
  let looks = 0;

  const encoded = (path) => path.split("/").map(encodeURIComponent).join("/");

  /** A page opened from a file may not fetch, but it is told whether a preload worked. */
  function exists(address) {
    const link = el("link", { rel: "preload", as: "fetch", href: `${address}?${++looks}` }); // a miss must not be remembered
    return new Promise((resolve) => {
      link.onload = link.onerror = ({ type }) => resolve(type === "load");
      document.head.append(link);
    }).finally(() => link.remove());
  }

  /** The results folder: the one that this page lies in, or if the report was moved alone, the one that it came from. */
  async function findResults({ table }) {
    const { results } = report;
    if (location.protocol !== "file:") return results;
    const parent = decodeURIComponent(new URL("..", location).pathname).replace(/\/$/, "");
    return parent === results || (await exists(`../${table}`)) ? parent : results;
  }

  async function firstThatExists(addresses) {
    for (const address of addresses) if (await exists(address)) return address;
    return null;
  }

  function player(src) {
    if (src.endsWith(".gif")) return el("img", { src, alt: "The video" });
    const onerror = ({ target }) => target.replaceWith(el("p", {}, "This browser cannot play it."));
    return el("video", { src, controls: true, playsinline: true, preload: "metadata", onerror });
  }

  async function look(wanted) {
    const { view, row } = wanted;
    const links = await load(report.videos);
    const [results, renamed] = [await findResults(links), new Map(links.renamed)];
    const path = (behaviour, suffix) => {
      const parts = [...view.policy.policy.split("/"), behaviour, row.name];
      return `${links.folder}/${parts.map((name) => renamed.get(name) ?? name).join("/")}.${suffix}`;
    };
    if (wanted.find) return { ...wanted, wanted, results }; // the pipeline renders none of those
    // A scene's video may lie in any of its classes.
    const paths = [...new Set([row.behaviour, ...row.classes])].flatMap((behaviour) => links.suffixes.map((suffix) => encoded(path(behaviour, suffix))));
    const roots = new Set([new URL("..", location).href, location.protocol === "file:" && new URL(`file://${encoded(results)}/`).href]);
    const address = await firstThatExists([...roots].filter(Boolean).flatMap((root) => paths.map((file) => root + file)));
    return { ...wanted, wanted, results, address, output: `${results}/${path(row.behaviour, links.suffixes[0])}` };
  }

  const command = (title, row, options) => [el("p", {}, title), commandBox("render", [row.name], options)];

  function draw({ wanted, view, row, find, attempt, old, episodes, results, address, output }) {
    if (wanted !== subject) return;
    const where = ["--class", row.behaviour, "--results", results];
    const [own, worst] = [["--policy", view.policy.policy], episodes > 1 ? " of its worst episode" : ""];
    if (find) return fill($("#video-content"), command("A video of both, in the folder where you run this:", row, [...own, "--stress", ...where]));
    const episode = episodes > 1 ? ["--episode", attempt.episode] : [];
    const beside = old && !has(old.flags, "outdated") ? ["--policy", view.old.policy] : [];
    const another = `A video${episodes > 1 ? ` of episode ${attempt.episode}` : ""}${beside.length ? " beside the old policy" : ""}, in the folder where you run this:`;
    const again = el("button", { class: "link", "data-focus": "look again", onclick: () => search(subject) }, "look again");
    const content = [
      address
        ? [player(address), el("p", {}, el("a", { href: address }, `Open the video${worst}`))]
        : command([`No video was found. To make one${worst}, run this where the results are, then `, again, ":"], row, [...own, ...where, "--output", output]),
      episode.length + beside.length > 0 && command(another, row, [...beside, ...own, ...episode, ...where]),
    ];
    keepingFocus(() => fill($("#video-content"), content), $("#video summary"));
  }

  const search = latestOnly(look, draw);

  function update() {
    if (!panel.open || !subject || $("#video-content").hasChildNodes()) return;
    const { attempt } = subject;
    const obstacle = !attempt ? "This policy did not drive the scene" : has(attempt.flags, "outdated") && "The scene has changed since it was driven";
    fill($("#video-content"), el("p", {}, obstacle ? `${obstacle}, so there is no video.` : "Looking for it…"));
    if (!obstacle) search(subject);
  }

  function hide() {
    subject = null;
    fill($("#video-content"));
  }

  /** Beside a replay, the video waits until it is asked for. */
  function show(next) {
    hide();
    subject = next;
    fill($("#video summary"), next.playable ? "Video" : "Video (no replay was kept)");
    panel.open = !next.playable;
    update();
  }

  panel.ontoggle = update;
  return { show, hide };
})();
