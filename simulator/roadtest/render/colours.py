"""The videos' colours, as RGB. Those that carry meaning stay apart under colour blindness."""

Colour = tuple[int, int, int]

PAPER = (255, 255, 255)
INK = (28, 33, 41)
MUTED = (98, 107, 120)
RULE = (214, 218, 224)

GROUND = (243, 243, 238)
ASPHALT = (215, 219, 225)
DRIVEWAY = (229, 231, 232)
LANE = (197, 202, 211)
MARKING = PAPER
EDGE = (112, 120, 133)

EGO = (0, 98, 178)
AGENT = (106, 190, 245)  # scored agents other than the ego
RESPAWNED = (214, 234, 250)  # out of everyone's way, under PufferDrive's protocols
VEHICLE = (140, 146, 154)
PEDESTRIAN = (84, 28, 96)
CYCLIST = (240, 214, 56)
HUMAN = INK
GOAL = (0, 158, 115)
SUCCESS = (0, 125, 92)
CONTACT = (213, 72, 0)
# Lights also differ in thickness.
RED_LIGHT, AMBER_LIGHT, GREEN_LIGHT = (200, 16, 46), (240, 160, 0), GOAL


def mixed(colour: Colour, other: Colour, share: float) -> Colour:
    """`colour` with a `share` of `other`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


def outline(colour: Colour) -> Colour:
    return mixed(colour, INK, 0.5)


def palette() -> list[Colour]:
    """256 colours for a GIF: each of ours exactly, and the blends that anti-aliasing makes of them."""
    bodies = [EGO, AGENT, RESPAWNED, VEHICLE, PEDESTRIAN, CYCLIST, CONTACT]
    exact = [PAPER, INK, MUTED, RULE, GROUND, ASPHALT, DRIVEWAY, LANE, EDGE, GOAL, SUCCESS, *bodies]
    exact += [RED_LIGHT, AMBER_LIGHT]
    ramps = [
        (INK, PAPER, 24),
        (EDGE, GROUND, 6),
        (ASPHALT, PAPER, 4),
        (ASPHALT, GROUND, 3),
        (LANE, ASPHALT, 2),
        (RED_LIGHT, ASPHALT, 3),
        (AMBER_LIGHT, ASPHALT, 3),
    ]
    ramps += [(colour, ground, 6) for colour in (*bodies, GOAL, SUCCESS) for ground in (ASPHALT, PAPER)]
    ramps += [(outline(colour), ground, 5) for colour in bodies for ground in (ASPHALT, colour)]
    blends = [mixed(start, end, step / steps) for start, end, steps in ramps for step in range(steps)]
    return (list(dict.fromkeys(exact + blends)) + [INK] * 256)[:256]
