/* Bridging the gaps in a track, where the object plainly went on existing. */
#include "judging_layout.h"
#include "logs.h"

#define BRIEF 10 /* frames that are missing */
#define LONGEST_MOVING 30
#define LONGEST_STANDING 100
#define SAME_PLACE 0.5 /* metres */
#define CRAWL 1.0      /* m/s */
#define MISS 1.5       /* metres from where steady acceleration would have taken it */
#define MISS_A_SECOND 1.0
#define BASELINE 3 /* frames over which a speed is taken; a single step has too much jitter */
#define SPEED_NOISE 4.0
#define HARDEST_ACCELERATION 8.0
#define HEADING_NOISE 0.3
#define TIGHTEST_RADIUS 3.0

/* The motion next to a gap, going by positions: a logged velocity may be wrong. */
typedef struct {
    int frames; /* between the two positions that tell it; 0 if there is no second one */
    double vx, vy;
} Adjacent;

static Adjacent adjacent(StateArray track, int frame, int direction) {
    int other = next_valid(track, frame, direction), frames = direction * (other - frame);
    if (other < 0 || frames - 1 > LONGEST_MOVING) return (Adjacent){0, 0, 0};
    for (int further = frames + 1; further <= BASELINE; further++) {
        int at = frame + direction * further;
        if (0 <= at && at < track.n && track.at[at].valid) frames = further;
    }
    Vector velocity = mean_velocity(track, frame, frame + direction * frames);
    return (Adjacent){frames, velocity.x, velocity.y};
}

static bool stood(StateArray track, int first, int last, Adjacent before, Adjacent after) {
    int missing = last - first - 1;
    if (missing > LONGEST_STANDING || distance(&track.at[first], &track.at[last]) > SAME_PLACE) return false;
    return missing <= BRIEF || MAX(size(before.vx, before.vy), size(after.vx, after.vy)) < CRAWL;
}

static bool drove_on(StateArray track, int first, int last, Adjacent before, Adjacent after) {
    int frames = last - first;
    if (frames - 1 > LONGEST_MOVING || before.frames + after.frames == 0) return false;
    if (!before.frames) before = after;
    if (!after.frames) after = before;
    Vector mean = mean_velocity(track, first, last);
    double seconds = frames / RATE, gain_x = after.vx - before.vx, gain_y = after.vy - before.vy;
    double share = (double)(before.frames + frames) / (before.frames + 2 * frames + after.frames);
    double miss = size(before.vx + share * gain_x - mean.x, before.vy + share * gain_y - mean.y) * seconds;
    bool possible = size(gain_x, gain_y) <= SPEED_NOISE + HARDEST_ACCELERATION * seconds;
    return possible && miss <= MISS + MISS_A_SECOND * seconds;
}

/* A box does not spin round between two ends of which one has its heading flipped. */
static double turn_across(const State *start, const State *end) {
    double turn = turn_between(start, end);
    return fabs(turn) > FLIPPED ? turn - copysign(PI, turn) : turn;
}

static double between(double start, double end, double share) { return start + share * (end - start); }

static void fill_straight(StateArray track, int first, int last) {
    const State *start = &track.at[first], *end = &track.at[last];
    for (int frame = first + 1; frame < last; frame++) {
        double share = (double)(frame - first) / (last - first);
        track.at[frame] = (State){
            .x = between(start->x, end->x, share), .y = between(start->y, end->y, share),
            .vx = (float)between(start->vx, end->vx, share), .vy = (float)between(start->vy, end->vy, share),
            .z = (float)between(start->z, end->z, share), .vz = (float)between(start->vz, end->vz, share),
            .heading = (float)(start->heading + share * turn_across(start, end)), .valid = 1,
        };
    }
}

/* From the straight line to the cubic that also passes through the positions on either side. */
static void bend(StateArray track, int first, int last, Adjacent before, Adjacent after) {
    Vector mean = mean_velocity(track, first, last);
    int frames = last - first, early = before.frames + frames, late = frames + after.frames;
    /* Newton's second divided differences: half the acceleration at each end. */
    double early_x = (mean.x - before.vx) / early, early_y = (mean.y - before.vy) / early;
    double late_x = (after.vx - mean.x) / late, late_y = (after.vy - mean.y) / late;
    if (!before.frames) early_x = late_x, early_y = late_y;
    if (!after.frames) late_x = early_x, late_y = early_y;
    double rise_x = (late_x - early_x) / (early + after.frames), rise_y = (late_y - early_y) / (early + after.frames);
    for (int step = 1; step < frames; step++) {
        State *state = &track.at[first + step];
        int arch = step * (step - frames), slope = 2 * step - frames;
        double bend_x = early_x + rise_x * (before.frames + step), bend_y = early_y + rise_y * (before.frames + step);
        state->x += arch * bend_x / RATE, state->y += arch * bend_y / RATE;
        state->vx = (float)(mean.x + slope * bend_x + arch * rise_x);
        state->vy = (float)(mean.y + slope * bend_y + arch * rise_y);
    }
}

static inline bool meet(const Body *body, const State *state, const Body *other, const State *there) {
    if (!there->valid) return false;
    double dx = there->x - state->x, dy = there->y - state->y;
    double length = 0.5 * body->length, width = 0.5 * body->width;
    double other_length = 0.5 * other->length, other_width = 0.5 * other->width;
    double reach = length + width + other_length + other_width;
    if (dx * dx + dy * dy > reach * reach || fabsf(there->z - state->z) > OTHER_LEVEL) return false;
    double heading = state->heading, turn = turn_between(state, there);
    double x = dx * cos(heading) + dy * sin(heading), y = dy * cos(heading) - dx * sin(heading);
    return overlap((Pair){x, y, cos(turn), sin(turn), length, width, other_length, other_width}, 1);
}

/* Whether somebody else was logged in the filled place, which shows that the object had left it. */
static bool is_taken(BodyArray bodies, StateArray log, int64_t index, StateArray track, int first, int last) {
    const Body *body = &bodies.at[index];
    for (int64_t number = 0; number < log.n; number++) {
        const Body *other = &bodies.at[number];
        const State *path = track_of(log, number).at;
        if (number == index) continue;
        for (int frame = first + 1; frame < last; frame++) {
            if (!meet(body, &track.at[frame], other, &path[frame])) continue;
            if (meet(body, &track.at[first], other, &path[first])) break; /* they overlapped before the gap */
            return true;
        }
    }
    return false;
}

static bool bridge(BodyArray bodies, StateArray log, int64_t index, StateArray filled, int first, int last) {
    StateArray track = track_of(log, index);
    const State *start = &track.at[first], *end = &track.at[last];
    Adjacent before = adjacent(track, first, -1), after = adjacent(track, last, 1);
    double sharpest = HEADING_NOISE + distance(start, end) / TIGHTEST_RADIUS;
    if (bodies.at[index].kind == VEHICLE && fabs(turn_across(start, end)) > sharpest) return false;
    bool standing = stood(track, first, last, before, after);
    if (!(standing || drove_on(track, first, last, before, after))) return false;
    fill_straight(filled, first, last);
    if (!standing) bend(filled, first, last, before, after);
    if (!is_taken(bodies, log, index, filled, first, last)) return true;
    for (int frame = first + 1; frame < last; frame++) filled.at[frame] = track.at[frame];
    return false;
}

int64_t rt_bridge_gaps(BodyArray bodies, StateArray log, StateArray filled, Int32Array changed) {
    bool bridged = false, left_open = false;
    for (int64_t index = 0; index < log.n; index++) {
        StateArray track = track_of(log, index);
        for (int first = next_valid(track, -1, 1), last; first >= 0; first = last) {
            last = next_valid(track, first, 1);
            if (last <= first + 1) continue;
            if (bridge(bodies, log, index, track_of(filled, index), first, last))
                bridged = true, changed.at[index] = 1;
            else
                left_open = true;
        }
    }
    return bridged && left_open;
}
