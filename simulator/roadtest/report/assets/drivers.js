// A driver is one agent in one stored episode, as the player takes it. Each brings its own scene and traffic.
// replay_data.py describes the files.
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

/** Where everyone was in one episode. */
class Traffic {
  constructor(scene, { tracks, last, driven }) {
    Object.assign(this, { objects: scene.objects, tracks, last, driven: new Set(driven) });
  }

  poseOf(index, frame) {
    return poseAt(index in this.tracks ? this.tracks[index] : this.objects[index]?.track, frame);
  }
}

/**
 * `member` has a `role`, a `name` and a `look`; its episode's `file`, if that is stored; and unless it is the human,
 * a `result` with `flags`, `causes` and `events`. Without a file the driver has no `track`, and is only listed.
 * At a breaking point, `altered` has the `agent` whose log was changed and the `kind` of change.
 */
async function loadDriver(member, agent) {
  if (!member.file) return { ...member, events: member.result.events };
  const episode = await load(member.file);
  const [scene, own] = [await load(episode.scene), episode.agents[agent]];
  const events = member.result?.events ?? (own.events ? readEvents(own.events) : []);
  const altered = member.altered ?? (episode.braking != null && { agent: episode.braking, kind: "lead_brakes" });
  return { ...member, ...own, altered, agent, events, scene, track: episode.tracks[agent], traffic: new Traffic(scene, episode) };
}
