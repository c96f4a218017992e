// A scene's roads as shapes to paint. Maps hold lines but no surfaces, so the paving is only a guide to the eye.
"use strict";

class Roads {
  static LANE_METRES = 4;

  constructor(roads) {
    const lines = (kind) => roads[kind].map(pointsOf);
    for (const kind of Object.keys(roads)) this[kind] = pathThrough(lines(kind), kind === "crosswalk");
    const edges = lines("edge").map(segmentsOf).filter((segments) => segments.length);
    const sided = lieLeftOf(lines("lane").flat(), edges.flat());
    const strip = (metres) => pathThrough(sided ? edges.map((edge) => stripBeside(edge, metres)) : [], true);
    // Road to the left of each edge and ground to its right, in ever narrower strips, so that the nearest edge decides.
    const strips = (...widths) => widths.map((metres) => [strip(metres), metres > 0 ? "tarmac" : "ground"]);
    [this.underLanes, this.overLanes] = [strips(10, -10, 6, -3, 3), strips(-1, 1)];
  }
}

const pointsOf = (flat) => Array.from({ length: flat.length / 2 }, (_, k) => ({ x: flat[2 * k], y: flat[2 * k + 1] }));

/** Each step of a line, with its length and direction. */
function segmentsOf(points) {
  return points.slice(1).flatMap((to, k) => {
    const from = points[k];
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    return length ? { from, to, length, cos: (to.x - from.x) / length, sin: (to.y - from.y) / length } : [];
  });
}

function pathThrough(lines, closed) {
  const path = new Path2D();
  for (const points of lines) {
    points.forEach(({ x, y }, k) => path[k ? "lineTo" : "moveTo"](x, y));
    if (closed) path.closePath();
  }
  return path;
}

/** The outline of a strip that reaches `metres` to the left of a line. */
function stripBeside(segments, metres) {
  const moved = ({ x, y }, { cos, sin }, along) => ({ x: x + along * cos - metres * sin, y: y + along * sin + metres * cos });
  const far = segments.flatMap((segment) => [moved(segment.from, segment, 0), moved(segment.to, segment, 0)]);
  // Its ends flare, to close the wedge where two edges meet on a bend.
  const [first, last, flare] = [segments[0], segments.at(-1), Math.abs(metres) / 3];
  return [first.from, ...segments.map(({ to }) => to), moved(last.to, last, flare), ...far.reverse(), moved(first.from, first, -flare)];
}

/** Whether nearly all lanes are left of their nearest edge. That is Waymo's convention, which other maps may not follow. */
function lieLeftOf(lanePoints, segments) {
  const isLeft = ({ x, y }) => {
    let [nearest, side] = [Infinity, 0];
    for (const { from, length, cos, sin } of segments) {
      const [along, left] = [(x - from.x) * cos + (y - from.y) * sin, (y - from.y) * cos - (x - from.x) * sin];
      const squared = Math.max(-along, along - length, 0) ** 2 + left ** 2;
      if (squared < nearest) [nearest, side] = [squared, left];
    }
    return side > 0;
  };
  const sample = lanePoints.filter((_, k) => k % Math.ceil(lanePoints.length / 200) === 0);
  return sample.filter(isLeft).length > 0.8 * sample.length;
}
