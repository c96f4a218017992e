/* Headings that are off by half a turn, told apart from those of a car that reverses. */
#include "logs.h"

#define LEAST_WEIGHT 0.01 /* a frame's vote is its step: a box is surer of its front in motion */
#define MOST_WEIGHT 0.1
#define LEAST_BACKING 2.5 /* metres */
#define FAST_FRAMES 5     /* in a row */
/* The fastest that a car is taken to reverse, in m/s, by the way that it faces. */
#define AGAINST_LANE 3.0
#define WITHOUT_LANE 5.0
#define ALONG_LANE 10.0
#define VOTERS 5
#define MAJORITY 3
#define LANE_RANGE 2.0
#define OPPOSED_COS (-0.8660254) /* 150 degrees */

static void turn_round(State *state) { state->heading = (float)(state->heading - copysign(PI, state->heading)); }

/* A gap, or a box that jumps sideways-on, hides which end is which afterwards. */
static int steady_until(StateArray track, int frame) {
    for (; frame + 1 < track.n && track.at[frame + 1].valid; frame++) {
        double turn = fabs(turn_between(&track.at[frame], &track.at[frame + 1]));
        if (PI - FLIPPED <= turn && turn <= FLIPPED) break;
    }
    return frame;
}

/* Where the heading jumps round, the way that it faces for most of the time wins. */
static bool undo_flips(StateArray stretch) {
    int flips = 0;
    double votes = LEAST_WEIGHT;
    for (int frame = 1; frame < stretch.n; frame++) {
        flips += fabs(turn_between(&stretch.at[frame - 1], &stretch.at[frame])) > FLIPPED;
        double step = distance(&stretch.at[frame - 1], &stretch.at[frame]);
        double weight = MIN(MAX(step, LEAST_WEIGHT), MOST_WEIGHT);
        votes += flips % 2 ? -weight : weight;
    }
    if (flips == 0) return false;
    if (votes < 0) turn_round(&stretch.at[0]);
    for (int frame = 1; frame < stretch.n; frame++)
        if (fabs(turn_between(&stretch.at[frame - 1], &stretch.at[frame])) > FLIPPED) turn_round(&stretch.at[frame]);
    return true;
}

/* How far the step to this frame went in the direction of its heading. */
static inline double advance(StateArray stretch, int frame) {
    const State *start = &stretch.at[frame - 1], *end = &stretch.at[frame];
    double dx = end->x - start->x, dy = end->y - start->y, heading = end->heading;
    return dx != 0 || dy != 0 ? dx * cos(heading) + dy * sin(heading) : 0;
}

/* 1 if it faces the way of a lane that it is in, -1 if all such lanes oppose it, and otherwise 0. */
static int lane_vote(const State *state, RoadArray roads, Float64Array points) {
    double cosine = cos(state->heading), sine = sin(state->heading);
    int vote = 0;
    for (const Road *road = roads.at; road < roads.at + roads.n; road++) {
        for (int64_t p = road->first; road->kind == LANE && p < road->first + road->count - 1; p++) {
            const double *point = points.at + 3 * p;
            double dx = point[3] - point[0], dy = point[4] - point[1];
            double x = state->x - point[0], y = state->y - point[1], squared = dx * dx + dy * dy;
            if (squared == 0) continue;
            double along = (x * dx + y * dy) / squared, share = MIN(MAX(along, 0), 1);
            if (size(x - share * dx, y - share * dy) > LANE_RANGE) continue;
            double facing = (dx * cosine + dy * sine) / sqrt(squared);
            if (facing > 0) return 1;
            if (facing < OPPOSED_COS) vote = -1;
        }
    }
    return vote;
}

/* It moves tail first, and faster than cars reverse. */
static bool faces_backwards(StateArray stretch, RoadArray roads, Float64Array points) {
    double backing = 0;
    int votes = 0, fast = 0;
    for (int frame = 1; frame < stretch.n; frame++) backing -= advance(stretch, frame);
    if (backing < LEAST_BACKING) return false;
    for (int voter = 0; voter < VOTERS; voter++)
        votes += lane_vote(&stretch.at[voter * (stretch.n - 1) / (VOTERS - 1)], roads, points);
    double limit = votes >= MAJORITY ? ALONG_LANE : votes <= -MAJORITY ? AGAINST_LANE : WITHOUT_LANE;
    for (int frame = 1; frame < stretch.n; frame++) {
        fast = -RATE * advance(stretch, frame) > limit ? fast + 1 : 0;
        if (fast == FAST_FRAMES) return true;
    }
    return false;
}

void rt_repair_headings(BodyArray bodies, RoadArray roads, Float64Array points, StateArray log, Int32Array changed) {
    for (int64_t index = 0; index < log.n; index++) {
        if (bodies.at[index].kind == PEDESTRIAN) continue; /* they turn on the spot, and walk backwards */
        StateArray track = track_of(log, index);
        for (int first = next_valid(track, -1, 1), last; first >= 0; first = next_valid(track, last, 1)) {
            last = steady_until(track, first);
            StateArray stretch = {track.at + first, last - first + 1, 1};
            changed.at[index] |= undo_flips(stretch);
            if (!faces_backwards(stretch, roads, points)) continue;
            changed.at[index] = 1;
            for (int frame = 0; frame < stretch.n; frame++) turn_round(&stretch.at[frame]);
        }
    }
}
