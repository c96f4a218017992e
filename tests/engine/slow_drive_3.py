"""drive-3.0 for one car among replayed traffic, written the obvious way in float64.

It is told how the car moved, since the reference traces test the vehicle models, and works out the rest.
Contact does not stop the car, and each goal is followed by a new one.
"""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

LANE, LINE, EDGE = 4, 5, 6
DT = 0.1


class Body(NamedTuple):
    position: np.ndarray  # x, y, z
    heading: float
    velocity: np.ndarray
    length: float
    width: float
    height: float

    def local(self, vector):
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return np.array([vector[0] * cos + vector[1] * sin, vector[1] * cos - vector[0] * sin])

    def corners(self):
        signs = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])
        turned = (signs.real * self.length + 1j * signs.imag * self.width) / 2 * np.exp(1j * self.heading)
        return np.stack([turned.real, turned.imag], axis=1) + self.position[:2]


def unit(angle):
    return np.array([math.cos(angle), math.sin(angle)])


def cross(a, b):
    return a[0] * b[1] - a[1] * b[0]


def wrap(angle):
    return angle - math.tau * (angle > math.pi) + math.tau * (angle < -math.pi)


def thinned(points):
    points, before = list(points), None
    while before != len(points):
        before, k = len(points), 0
        while k + 2 < len(points):
            a, b, c = points[k : k + 3]
            if np.linalg.norm(np.cross(b - a, c - a)) / 2 < 1 and math.dist(a, c) <= 10:
                del points[k + 1]
            k += 1
    return np.array(points)


def spiral_place(offset):
    """Sorts offsets into rings, each of which starts just above its bottom right corner."""
    (column, row), ring = offset, max(map(abs, offset))
    return ring, (math.atan2(row, column) + math.pi / 4 - 1e-9) % math.tau


SPIRAL = sorted(itertools.product(range(-10, 11), repeat=2), key=spiral_place)


def collide(a, b):
    if math.dist(a.position[:2], b.position[:2]) > 15:
        return False
    axes = np.array([unit(body.heading + turn) for body in (a, b) for turn in (0, math.pi / 2)])
    first, second = a.corners() @ axes.T, b.corners() @ axes.T
    apart = (first.max(axis=0) < second.min(axis=0)) | (second.max(axis=0) < first.min(axis=0))
    return not apart.any() and abs(a.position[2] - b.position[2]) <= (a.height + b.height) / 2


def crosses(corners, start, end):
    for p, q in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        d, e, o = q - p, (end - start)[:2], p - start[:2]
        if cross(d, e) and 0 <= cross(d, o) / cross(d, e) <= 1 and 0 <= cross(e, o) / cross(d, e) <= 1:
            return True
    return False


def lane_pose(points, car):
    starts, steps = points[:-1, :2], np.diff(points[:, :2], axis=0)
    along = np.clip(((car.position[:2] - starts) * steps).sum(axis=1) / (steps**2).sum(axis=1), 0, 1)
    offsets = car.position[:2] - starts - along[:, None] * steps
    distances = np.hypot(*offsets.T)
    # Outside a bend two segments are equally near, and rounding picks one.
    for k in np.flatnonzero(distances < distances.min() + 1e-4):
        blend = [
            (math.atan2(*steps[j][::-1]), 1 + (j == k)) for j in (k - 1, k, k + 1) if 0 <= j < len(steps)
        ]
        direction, total = blend[0]
        for heading, weight in blend[1:]:
            total += weight
            direction += wrap(heading - direction) * weight / total
        yield math.copysign(distances[k], -cross(steps[k], offsets[k])), wrap(car.heading - direction)


class SlowDrive:
    def __init__(self, scene, coefficients):
        self.objects, self.sdc, self.alpha = scene.objects, scene.sdc, coefficients
        lines = [(kind, scene.road_points(k).astype(float)) for k, kind in enumerate(scene.roads["kind"])]
        self.roads = [(kind, thinned(line) if kind == LANE else line) for kind, line in lines if kind != LINE]
        mapped = [(road, kind, line) for road, (kind, line) in enumerate(self.roads) if kind in (LANE, EDGE)]
        points = np.concatenate([line for *_, line in mapped])[:, :2]
        self.corner, self.size = points.min(axis=0), np.ceil(np.ptp(points, axis=0) / 5)
        self.cells = defaultdict(list)
        for road, kind, line in mapped:
            for start, end in itertools.pairwise(line):
                self.cells[self.cell((start + end) / 2)].append((road, kind, start, end))
        self.vertices = np.concatenate([line for _, kind, line in mapped if kind == LANE])

        self.created = [k for k in np.flatnonzero(self.objects["valid"][:, 0]) if k != self.sdc][:127]
        self.goal = np.array([self.objects[f"goal_{axis}"][self.sdc] for axis in "xyz"], float)
        self.clock, self.lane, self.sums, self.accelerations = 0, 0, Counter(), np.zeros(2, np.float32)
        self.car = self.logged(self.sdc)

    def logged(self, index):
        body, t = self.objects[index], self.clock
        velocity = np.array([body["vx"][t], body["vy"][t]], float) * (t > 0 or index == self.sdc)
        position = np.array([body[axis][t] for axis in "xyz"], float)
        return Body(
            position, float(body["heading"][t]), velocity, body["length"], body["width"], body["height"]
        )

    def others(self):
        there = self.objects["valid"][:, : self.clock + 1].all(axis=1) & (self.clock <= 90)
        return [self.logged(k) for k in self.created if there[k]]

    def cell(self, point):
        cell = np.trunc((point[:2] - self.corner) / 5)
        return tuple(cell.astype(int)) if (cell >= 0).all() and (cell < self.size).all() else None

    def segments(self, offsets):
        cell = self.cell(self.car.position)
        return [s for c, r in offsets for s in self.cells[cell[0] + c, cell[1] + r]] if cell else []

    def around(self, reach):
        span = range(-reach, reach + 1)
        return self.segments([(column, row) for row in span for column in span])

    def move(self, x, y, heading, speed):
        z = self.car.position[2]
        self.sums["path"] += math.dist((x, y), self.car.position[:2])
        self.clock += 1
        self.car = self.car._replace(position=np.array([x, y, z]), heading=heading)
        heights = [start[2] for _, _, start, _ in self.around(1) if abs(start[2] - z) < 4]
        self.car.position[2] = np.mean(sorted(heights, key=lambda h: abs(h - z))[:30] or [z])
        self.car.velocity[:] = speed * unit(heading)

    def judge(self, hint):
        """`hint` is the simulator's cosine to the lane. It only settles ties."""
        car, lanes, offroad, options = self.car, {}, False, []
        corners = car.corners()
        for road, kind, start, end in self.around(2):
            if kind == LANE:
                lanes[road] = self.roads[road][1]
            elif offroad := abs(start[2] - car.position[2]) <= 4 and crosses(corners, start, end):
                break
        for road, line in lanes.items():
            poses = [(d, angle) for d, angle in lane_pose(line, car) if abs(d) <= 3 * car.width]
            change = 0.05 * (self.lane not in (None, road))
            options += [
                (0.15 * abs(d) + 0.4 * abs(a) / math.pi + change, road, d, math.cos(a)) for d, a in poses
            ]
        dearest = min((max(o[0] for o in options if o[1] == road) for _, road, *_ in options), default=0)
        ties = [option for option in options if option[0] <= dearest + 1e-6] or [(0, None, 4, 0)]
        _, self.lane, self.offset, self.cos = min(
            ties, key=lambda tie: (round(abs(tie[3] - hint), 4), tie[0])
        )
        self.contact = 1 if any(collide(car, other) for other in self.others()) else 2 * offroad

    def reward(self, accelerations):
        """The accelerations stay in float32, since a jerk of just 5 is common and rounding decides it."""
        alpha, d, c, car = self.alpha, self.offset, self.cos, self.car
        signed = car.velocity @ unit(car.heading)
        speed, error = abs(signed), abs(d - alpha["center_bias"])
        jerks, self.accelerations = (accelerations - self.accelerations) / DT, accelerations
        discomfort = (np.abs(accelerations) > 3).sum() + (np.abs(jerks) > 5).any()
        progress = max(c, 0) * (speed > 2.5)
        self.arrived = math.dist(self.goal, car.position) < alpha["goal_radius"] and speed < 10
        facing = (
            min(c, 0) + alpha["vel_align"] * min(c * speed, 0) + 0.0025 * (1 - 2 * math.acos(c) / math.pi)
        )
        reward = (
            [0, alpha["collision"] - 0.1 * speed, alpha["offroad"]][self.contact]
            + self.arrived
            + alpha["lane_align"] * DT * facing
            + alpha["lane_center"] * DT * ((c > 0.5) * error - 0.05 * math.exp(0.5 - error))
            + alpha["comfort"] * discomfort
            + alpha["velocity"] * DT * progress
            + alpha["timestep"] * DT * (speed > 0.01 or np.hypot(*accelerations) > 0.01)
            + alpha["reverse"] * DT * (signed < -0.01)
        )
        self.sums.update(
            lane_center_rate=abs(d) < 0.5,
            comfort_violation_count=discomfort,
            velocity_progress_sum=progress,
            avg_speed_per_agent=speed,
            collisions=self.contact == 1,
            offroads=self.contact == 2,
            goals=self.arrived,
        )
        if not self.contact:
            self.clean_path = self.sums["path"]
        return reward

    def ego_row(self):
        """Without the three values of the jerk model."""
        car, to_goal = self.car, self.goal - self.car.position
        goal = np.array([*car.local(to_goal), to_goal[2]]) * 0.005
        own = [car.velocity @ unit(car.heading) / 100, car.width / 15, car.length / 30, self.contact > 0]
        return [*goal, *own, 0, 0, 0.1, 0.2, np.clip(self.offset / 4, -1, 1), self.cos, *self.alpha.values()]

    def partner_rows(self):
        car, rows = self.car, []
        for other in sorted(self.others(), key=lambda other: math.dist(other.position, car.position)):
            offset, relative = other.position - car.position, other.velocity - car.velocity
            if np.linalg.norm(offset) <= 100:
                speed = math.copysign(np.linalg.norm(relative), relative @ unit(other.heading))
                place, size = [*car.local(offset) / 50, offset[2] / 50], [other.width / 15, other.length / 30]
                rows.append([*place, *size, *unit(other.heading - car.heading), speed / 100])
        return self.padded(rows, 32, "partner_obs_coverage")

    def road_rows(self):
        rows = []
        for _, kind, start, end in self.segments(SPIRAL):
            offset, step = (start + end) / 2 - self.car.position, end - start
            place, direction = [*self.car.local(offset) / 50, offset[2] / 50], self.car.local(step)
            rows.append(
                [*place, math.hypot(*step) / 200, 0.001, *direction / math.hypot(*direction), kind - 4]
            )
        self.sums["max_observation_distance"] += max(
            (50 * math.hypot(*row[:3]) for row in rows[:256]), default=0
        )
        return self.padded(rows, 256, "observation_coverage")

    def padded(self, rows, room, coverage):
        self.sums[coverage] += 100 * min(room / len(rows), 1) if rows else 100
        return np.array((rows + [[0] * 8] * room)[:room], float)
