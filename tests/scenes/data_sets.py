"""Small files of each data set, written from the formats' descriptions with none of the readers' code.

All show one street along +x, from -20 to 120 m and 8 m wide, and a recording car at 10 m/s.
"""

import json
import pickle
import struct

import google_crc32c
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

LANE = [(x, 0.0) for x in np.arange(-20, 50.1, 0.5)]
JUNCTION_LANE = [(x, 0.0) for x in np.arange(50, 120.1, 0.5)]
EDGES = [[(-20, -4), (120, -4)], [(120, 4), (-20, 4)]]


def varint(number):
    number, encoded = number % 2**64, b""
    while number > 127:
        encoded, number = encoded + bytes([number & 127 | 128]), number >> 7
    return encoded + bytes([number])


def message(*fields):
    """Pairs of a field's number and its value, whose type chooses the encoding."""
    parts = []
    for number, value in fields:
        if isinstance(value, bytes):
            parts += [varint(number << 3 | 2), varint(len(value)), value]
        elif isinstance(value, np.float32):
            parts += [varint(number << 3 | 5), struct.pack("<f", value)]
        elif isinstance(value, float):
            parts += [varint(number << 3 | 1), struct.pack("<d", value)]
        else:
            parts += [varint(number << 3), varint(value)]
    return b"".join(parts)


def point(x, y, z=0.0):
    return message((1, float(x)), (2, float(y)), (3, float(z)))


def track(track_id=1, kind=1, x=0.0, y=0.0, z=0.8, vx=10.0, vy=0.0, heading=0.0, valid=range(999), frames=91):
    """Its length grows by a centimetre a frame, from 4 m."""
    states = []
    for frame in range(frames):
        place = [(2, x + vx * frame / 10), (3, y + vy * frame / 10), (4, z)]
        rest = enumerate(np.float32([4 + frame / 100, 2, 1.6, heading, vx, vy]), start=5)
        states.append(message(*place, *rest, (11, 1)) if frame in valid else message((4, 77.0), (11, 0)))
    return message((1, track_id), (2, kind), *((3, state) for state in states))


def scenario(name="abc", tracks=None, frames=91, now=10, lights=(), sdc=0, predict=(), step=0.1):
    """`lights` has the junction lane's state for each frame; None where it is not seen."""
    features = [
        message((1, 7), (3, message((1, 25.0), (2, 2), *((8, point(*place)) for place in LANE)))),
        message((1, 8), (3, message((1, 15.0), (2, 2), *((8, point(*place)) for place in JUNCTION_LANE)))),
        message((1, 9), (3, message((1, 10.0), (2, 3), (8, message((2, 3.0), (1, 5.0)))))),
        *(message((1, 10), (5, message((1, 1), *((2, point(*end)) for end in edge)))) for edge in EDGES),
        message((1, 12), (7, message((1, 7), (2, point(48, -5))))),
        message((1, 13), (8, message(*((1, point(*corner)) for corner in [(52, -4), (55, -4), (55, 4)])))),
    ]
    seen = [
        b"" if state is None else message((1, message((1, 8), (2, state), (3, point(50, 0)))))
        for state in lights
    ]
    return message(
        *((1, frame * step) for frame in range(frames)),
        *((2, encoded) for encoded in tracks or [track(frames=frames)]),
        (5, name.encode()),
        (6, sdc),
        *((7, frame) for frame in seen),
        *((8, feature) for feature in features),
        (10, now),
        *((11, message((1, index), (2, 1))) for index in predict),
        (12, b"lidar"),
    )


def record(payload):
    def masked(content):
        crc = google_crc32c.value(content)
        return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    length = struct.pack("<Q", len(payload))
    return length + masked(length) + payload + masked(payload)


def write_tfrecord(folder, *payloads, name="validation.tfrecord-00007-of-00150"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(b"".join(map(record, payloads)))
    return folder / name


def write_argoverse(split, name="0a1b", frames=110, areas=None):
    """The street is two clockwise tiles that meet at x = 50. Returns the scene's folder."""
    rows = [
        {
            "observed": frame < 50,
            "track_id": track_id,
            "object_type": kind,
            "timestep": frame,
            "position_x": x + speed * frame / 10,
            "position_y": y,
            "heading": 0.0,
            "velocity_x": speed,
            "velocity_y": 0.0,
            "focal_track_id": "71",
            "num_timestamps": 110,
        }
        for track_id, kind, x, y, speed, seen in [
            ("70", "vehicle", 0.0, 20.0, 0.0, range(5)),
            ("71", "bus", 30.0, 9.0, 0.0, range(20, 110)),
            ("72", "construction", 10.0, 9.0, 0.0, range(110)),
            ("73", "motorcyclist", 0.0, 2.5, 5.0, range(110)),
            ("AV", "vehicle", -10.0, 0.0, 10.0, range(110)),
        ]
        for frame in seen
        if frame < frames
    ]

    def points(*places):
        return [{"x": x, "y": y, "z": 12.0} for x, y in places]

    def lane(lane_id, y, start, end):
        side = np.sign(end - start) * 1.5
        return {
            "id": lane_id,
            "centerline": points((start, y), (end, y)),
            "left_lane_boundary": points((start, y + side), (end, y + side)),
            "left_lane_mark_type": "DOUBLE_SOLID_YELLOW",
            "right_lane_boundary": points((start, y - side), (end, y - side)),
            "right_lane_mark_type": "NONE",
        }

    areas = areas or [[(low, -4), (low, 5), (high, 5), (high, -4)] for low, high in [(-20, 50), (50, 120)]]
    crossing = {"edge1": points((52, -4), (52, 4)), "edge2": points((55, -4), (55, 4))}
    city = {
        "lane_segments": {"5": lane(5, 0, -20, 120), "6": lane(6, 3, 120, -20)},
        "drivable_areas": {
            str(number): {"area_boundary": points(*area)} for number, area in enumerate(areas)
        },
        "pedestrian_crossings": {"9": crossing},
    }
    folder = split / name
    folder.mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), folder / f"scenario_{name}.parquet")
    (folder / f"log_map_archive_{name}.json").write_text(json.dumps(city))
    return folder


def pickled_track(kind="VEHICLE", x=0.0, y=0.0, z=0.0, speed=10.0, size=(4.0, 2.0), frames=91):
    def column(value):
        return np.full((frames, 1), value)

    state = {
        "position": np.hstack([x + speed * np.arange(frames)[:, None] / 10, column(y), column(z)]),
        "velocity": np.hstack([column(speed), column(0.0)]),
        "heading": np.full(frames, 4 * np.pi, np.float32),
        "valid": np.ones(frames),
    }
    return {
        "type": kind,
        "state": state | dict(zip(["length", "width", "height"], map(column, (*size, 1.5)), strict=True)),
    }


def scenarionet(data_set="waymo", frames=91):
    """With the faults of that data set's converter."""
    tracks = {
        "a1f": pickled_track("TRAFFIC_CONE", 20, 3, 1.0, 0, (0.4, 0.4), frames),
        "ego": pickled_track(size=(2.0, 4.0) if data_set == "nuscenes" else (4.0, 2.0), frames=frames),
        "31": pickled_track("PEDESTRIAN", 30, 6, 1.0, 0, (0.5, 0.5), frames),
    }
    limit = {"waymo": {"speed_limit_mph": np.float32(25)}, "nuplan": {"speed_limit_mps": 8.0}}
    features = {
        key: {
            "type": "LANE_SURFACE_STREET",
            "polyline": np.array([(*place, data_set == "nuscenes") for place in lane]),
        }
        | limit.get(data_set, {"speed_limit_mph": 85.0, "speed_limit_kmh": 100})
        for key, lane in [("7", LANE), ("8", JUNCTION_LANE)]
    }
    signals = {}
    if data_set == "waymo":
        features |= {
            str(10 + k): {"type": "ROAD_EDGE_BOUNDARY", "polyline": np.array(edge)}
            for k, edge in enumerate(EDGES)
        }
        features["12"] = {"type": "STOP_SIGN", "position": np.array([48, -5, 0], np.float32)}
        states = [None, "LANE_STATE_ARROW_GO", *["LANE_STATE_STOP"] * (frames - 2)]
        signals["8"] = {"lane": 8, "stop_point": np.array([50, 0, 0]), "state": {"object_state": states}}
    else:
        ring = (
            [(x, 4) for x in range(-20, 3000, 100)] + [(x, -4) for x in range(2980, -21, -100)] + [(-20, 4)]
        )
        run = 20 if data_set == "av2" else len(ring)
        for start in range(0, len(ring), run):
            line = np.array(ring[start : start + run], float)
            features[f"boundary_0{start}"] = {"type": "ROAD_LINE_SOLID_SINGLE_WHITE", "polyline": line}
        features["walk"] = {"type": "ROAD_EDGE_SIDEWALK", "polygon": np.array([(0, -1), (9, -1), (9, 1.0)])}
    if data_set == "nuscenes":
        tracks["ego"]["state"]["velocity"][-1] = 0
    if data_set == "nuplan":
        signals["8"] = {
            "lane": "8",
            "stop_point": [58.0, 0.0],
            "state": {"object_state": ["TRAFFIC_LIGHT_RED"] * frames},
        }
    metadata = {"dataset": data_set, "sdc_id": "ego", "ts": np.arange(frames) / 10}
    metadata["tracks_to_predict"] = {"31": {"track_index": 2}}
    return {
        "length": frames,
        "metadata": metadata,
        "tracks": tracks,
        "map_features": features,
        "dynamic_map_states": signals,
    }


def write_pickle(path, content, protocol=4):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(content, protocol))
    return path
