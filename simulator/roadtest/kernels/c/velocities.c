/* Velocities that positions contradict.
 *
 * Positions have noise too, and Argoverse's are worse than its velocities. So a mere difference is not enough.
 */
#include "logs.h"

#define STILL 0.05         /* m/s */
#define STANDING_RANGE 1.0 /* metres from its first place */
#define TO_AND_FRO 3.0     /* its path over that distance */
#define SPIKE 1.0          /* m/s */
#define NOISE 0.05
#define JUMP 1.0         /* metres by which a step differs from the one beside it */
#define FASTEST 10.0     /* metres in a step */
#define WINDOW 10        /* frames */
#define DRIFT 0.5        /* metres, */
#define DRIFT_SHARE 0.25 /* and a share of the distance */

static inline double differs(const State *state, Vector velocity) {
    return size(state->vx - velocity.x, state->vy - velocity.y);
}

static inline Vector logged(const State *state) { return (Vector){state->vx, state->vy}; }

/* Returns whether that changed anything. */
static inline bool set(State *state, Vector velocity) {
    float vx = state->vx, vy = state->vy;
    state->vx = (float)velocity.x, state->vy = (float)velocity.y;
    return state->vx != vx || state->vy != vy;
}

/* It stays in one place, or jitters about it. One that creeps forward does not stand. */
static bool stands(StateArray track) {
    int first = next_valid(track, -1, 1), previous = first, count = 0;
    double farthest = 0, path = 0;
    for (int frame = 0; frame < track.n; frame++) {
        if (!track.at[frame].valid) continue;
        farthest = MAX(farthest, distance(&track.at[first], &track.at[frame]));
        if (farthest >= STANDING_RANGE) return false;
        path += distance(&track.at[previous], &track.at[frame]);
        previous = frame, count++;
    }
    return count > 2 && path >= TO_AND_FRO * farthest;
}

static bool halt(StateArray track) {
    bool moves = false;
    for (int frame = 0; frame < track.n; frame++)
        moves |= track.at[frame].valid && differs(&track.at[frame], (Vector){0, 0}) > STILL;
    for (int frame = 0; moves && frame < track.n; frame++)
        if (track.at[frame].valid) track.at[frame].vx = track.at[frame].vy = 0;
    return moves;
}

/* The last frame before a gap or a jump. A jump is the position's fault, and is no motion. */
static int smooth_until(StateArray track, int first) {
    int frame = first;
    for (; frame + 1 < track.n && track.at[frame + 1].valid; frame++) {
        const State *start = &track.at[frame], *end = &track.at[frame + 1];
        int beside = frame > first ? frame - 1 : frame + 1;
        if (distance(start, end) > FASTEST) break;
        if (beside + 1 < track.n && track.at[beside + 1].valid) {
            double dx = track.at[beside + 1].x - track.at[beside].x, dy = track.at[beside + 1].y - track.at[beside].y;
            if (size(end->x - start->x - dx, end->y - start->y - dy) > JUMP) break;
        }
    }
    return frame;
}

static inline Vector from_positions(StateArray stretch, int frame) {
    return mean_velocity(stretch, MAX(frame - 1, 0), MIN(frame + 1, (int)stretch.n - 1));
}

/* Neither a neighbour's velocity nor the step to that neighbour bears it out. */
static inline bool is_spike(StateArray stretch, int frame) {
    for (int other = frame - 1; other <= frame + 1; other += 2) {
        if (other < 0 || other >= stretch.n) continue;
        if (differs(&stretch.at[frame], logged(&stretch.at[other])) <= SPIKE) return false;
        if (differs(&stretch.at[frame], mean_velocity(stretch, frame, other)) <= SPIKE) return false;
    }
    return true;
}

/* In a third of its frames, the velocity is both further off and rougher than the positions explain. */
static bool is_noisy(StateArray stretch) {
    int noisy = 0;
    for (int frame = 1; frame < stretch.n - 1; frame++) {
        Vector before = mean_velocity(stretch, frame - 1, frame), after = mean_velocity(stretch, frame, frame + 1);
        const State *state = &stretch.at[frame];
        double slack = NOISE + size(after.x - before.x, after.y - before.y);
        if (differs(state, from_positions(stretch, frame)) > slack)
            noisy += differs(state, logged(&stretch.at[frame + 1])) > slack;
    }
    return stretch.n > WINDOW && 3 * noisy > stretch.n;
}

/* Over some second, the velocities add up to another journey: they are missing, or in other units. */
static bool leads_elsewhere(StateArray stretch) {
    int frames = MIN(WINDOW, (int)stretch.n - 1);
    double x = 0, y = 0;
    for (int last = 0; last < stretch.n; last++) {
        const State *end = &stretch.at[last];
        x += end->vx, y += end->vy;
        if (last < frames) continue;
        const State *start = &stretch.at[last - frames];
        double miss_x = x - RATE * (end->x - start->x), miss_y = y - RATE * (end->y - start->y);
        /* A velocity may be that of the step before its frame, or of the step after. */
        double miss = MIN(size(miss_x - start->vx, miss_y - start->vy), size(miss_x - end->vx, miss_y - end->vy));
        if (miss > RATE * (DRIFT + DRIFT_SHARE * distance(start, end))) return true;
        x -= start->vx, y -= start->vy;
    }
    return false;
}

static bool repair(StateArray stretch) {
    bool changed = false;
    for (int frame = 0; frame < stretch.n;) {
        if (is_spike(stretch, frame) && set(&stretch.at[frame], from_positions(stretch, frame)))
            changed = true, frame = MAX(frame - 1, 0); /* the frame before may have leant on this one */
        else
            frame++;
    }
    if (is_noisy(stretch) || leads_elsewhere(stretch))
        for (int frame = 0; frame < stretch.n; frame++)
            changed |= set(&stretch.at[frame], from_positions(stretch, frame));
    return changed;
}

void rt_repair_velocities(StateArray log, Int32Array changed) {
    for (int64_t index = 0; index < log.n; index++) {
        StateArray track = track_of(log, index);
        if (stands(track)) {
            changed.at[index] |= halt(track);
            continue;
        }
        for (int first = next_valid(track, -1, 1), last; first >= 0; first = next_valid(track, last, 1)) {
            last = smooth_until(track, first);
            if (last > first) changed.at[index] |= repair((StateArray){track.at + first, last - first + 1, 1});
        }
    }
}
