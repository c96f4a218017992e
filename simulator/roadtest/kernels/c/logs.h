/* Reading one object's track, which is a row of a log. */
#ifndef ROADTEST_LOGS_H
#define ROADTEST_LOGS_H
#include "box_pairs.h"
#include "repair_layout.h"

#define PI 3.141592653589793
#define RATE 10.0         /* frames a second */
#define FLIPPED 2.3561945 /* 135 degrees: a heading that jumps further has turned round */

static inline StateArray track_of(StateArray log, int64_t index) {
    return (StateArray){log.at + index * log.width, log.width, 1};
}

static inline double size(double x, double y) { return sqrt(x * x + y * y); }

static inline double distance(const State *start, const State *end) {
    return size(end->x - start->x, end->y - start->y);
}

static inline Vector mean_velocity(StateArray track, int first, int last) {
    double scale = RATE / (last - first);
    return (Vector){(track.at[last].x - track.at[first].x) * scale, (track.at[last].y - track.at[first].y) * scale};
}

/* The shorter way round. */
static inline double turn_between(const State *start, const State *end) {
    double turn = (double)end->heading - start->heading;
    return fabs(turn) < PI ? turn : turn - 2 * PI * floor(turn / (2 * PI) + 0.5);
}

/* The nearest valid frame after this one (direction 1) or before it (-1); -1 if there is none. */
static inline int next_valid(StateArray track, int frame, int direction) {
    for (frame += direction; 0 <= frame && frame < track.n; frame += direction)
        if (track.at[frame].valid) return frame;
    return -1;
}

#endif
