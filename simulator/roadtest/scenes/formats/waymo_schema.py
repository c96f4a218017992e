"""The fields that are read from Waymo's messages. The schema is built here, so needs no protoc."""

import functools
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

# Each field's number and type; * marks a repeated one. States and points stay bytes, for `numbers`.
_MESSAGES = {
    "Scenario": {
        "seconds": (1, "*double"),
        "tracks": (2, "*Track"),
        "sdc": (6, "int32"),
        "frames": (7, "*Frame"),
        "features": (8, "*Feature"),
        "now": (10, "int32"),
        "predictions": (11, "*Prediction"),
    },
    "Label": {"id": (5, "bytes")},  # a Scenario, of which all but the id is skipped
    "Track": {"id": (1, "int32"), "type": (2, "int32"), "states": (3, "*bytes")},
    "State": {
        "x": (2, "double"),
        "y": (3, "double"),
        "z": (4, "double"),
        "length": (5, "float"),
        "width": (6, "float"),
        "height": (7, "float"),
        "heading": (8, "float"),
        "vx": (9, "float"),
        "vy": (10, "float"),
        "valid": (11, "bool"),
    },
    "Prediction": {"track": (1, "int32")},
    "Frame": {"signals": (1, "*Signal")},
    "Signal": {"lane": (1, "int64"), "state": (2, "int32"), "stop": (3, "Point")},
    "Feature": {
        "id": (1, "int64"),
        "lane": (3, "Lane"),
        "road_line": (4, "Line"),
        "road_edge": (5, "Line"),
        "stop_sign": (7, "Line"),  # its one point has the number of a line's points
        "crosswalk": (8, "Polygon"),
        "speed_bump": (9, "Polygon"),
        "driveway": (10, "Polygon"),
    },
    "Lane": {"mph": (1, "double"), "type": (2, "int32"), "points": (8, "*bytes")},
    "Line": {"points": (2, "*bytes")},
    "Polygon": {"points": (1, "*bytes")},
    "Point": {"x": (1, "double"), "y": (2, "double"), "z": (3, "double")},
    # A submission to the Sim Agents challenge. Its scenarios stay bytes, to be parsed one at a time.
    "Submission": {"scenarios": (1, "*bytes")},
    "Rollouts": {"id": (1, "bytes"), "joints": (2, "*Joint")},
    "Joint": {"trajectories": (1, "*Trajectory")},
    "Trajectory": {"x": (2, "*float"), "y": (3, "*float"), "heading": (5, "*float"), "id": (6, "int32")},
}
_WIRE = {"double": (1, "<f8"), "float": (5, "<f4"), "bool": (0, "u1")}  # the wire type, and how it is stored


@functools.cache
def _classes() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema = descriptor_pb2.FileDescriptorProto(name="scenario.proto", syntax="proto2")
    for name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=name)
        for field_name, (number, written) in fields.items():
            field, kind = message.field.add(name=field_name, number=number), written.lstrip("*")
            field.label = field.LABEL_REPEATED if written.startswith("*") else field.LABEL_OPTIONAL
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in _MESSAGES}


def parse(name: str, encoded: bytes) -> Any:
    """Raises protobuf's DecodeError."""
    return _classes()[name].FromString(encoded)


def numbers(name: str, messages: Sequence[bytes]) -> np.ndarray:
    """A record for each message, with the message's fields.

    One that has every field, in order, has a fixed layout. Those are read as an array, which is ten times as
    quick as asking protobuf for each value.
    """
    fields = _MESSAGES[name]
    stored = [[(f"{field}_tag", "u1"), (field, _WIRE[kind][1])] for field, (_, kind) in fields.items()]
    layout = np.dtype([part for pair in stored for part in pair])
    whole = np.fromiter(map(len, messages), int, len(messages)) == layout.itemsize
    padding = bytes(layout.itemsize)
    rows = messages if whole.all() else [row if len(row) == len(padding) else padding for row in messages]
    records = np.frombuffer(bytearray().join(rows), layout)
    for field, (number, kind) in fields.items():
        whole &= records[f"{field}_tag"] == number << 3 | _WIRE[kind][0]

    others = list(compress(messages, (~whole).tolist()))
    distinct = {encoded: row for row, encoded in enumerate(dict.fromkeys(others))}
    parsed, rows_of_others = [parse(name, encoded) for encoded in distinct], [distinct[row] for row in others]
    for field in fields if others else ():
        records[field][~whole] = np.array([getattr(message, field) for message in parsed])[rows_of_others]
    return records
