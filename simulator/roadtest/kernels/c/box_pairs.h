/* Two boxes, in the frame of the first: x is forward, and y is left. */
#ifndef ROADTEST_BOX_PAIRS_H
#define ROADTEST_BOX_PAIRS_H
#include "common.h"

typedef struct {
    double x, y, cos, sin; /* the other's centre and heading */
    double half_length, half_width, other_half_length, other_half_width;
} Pair;

typedef struct {
    double x, y;
} Vector;

typedef struct {
    double start, end;
} Times;

/* How far the other box reaches from its centre, along x and along y. */
static inline Vector other_extent(Pair pair) {
    double cos = fabs(pair.cos), sin = fabs(pair.sin);
    return (Vector){pair.other_half_length * cos + pair.other_half_width * sin,
                    pair.other_half_length * sin + pair.other_half_width * cos};
}

static inline Pair swapped(Pair pair) {
    double x = -(pair.x * pair.cos + pair.y * pair.sin), y = pair.x * pair.sin - pair.y * pair.cos;
    return (Pair){x, y, pair.cos, -pair.sin,
                  pair.other_half_length, pair.other_half_width, pair.half_length, pair.half_width};
}

static inline bool within_reach(Pair pair, double scale) {
    Vector extent = other_extent(pair);
    return fabs(pair.x) <= scale * (pair.half_length + extent.x) &&
           fabs(pair.y) <= scale * (pair.half_width + extent.y);
}

static inline bool overlap(Pair pair, double scale) {
    return within_reach(pair, scale) && within_reach(swapped(pair), scale);
}

static inline Pair front_edge(Pair pair) {
    pair.x -= pair.half_length, pair.half_length = 0;
    return pair;
}

static inline bool front_touches(Pair pair) { return overlap(front_edge(pair), 1); }

/* The squared distance from the first box to the nearest corner of the other. */
static inline double nearest_corner(Pair pair) {
    double least = INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        double forward = pair.other_half_length * (2 * (corner & 1) - 1);
        double left = pair.other_half_width * (2 * (corner >> 1) - 1);
        double x = MAX(fabs(pair.x + forward * pair.cos - left * pair.sin) - pair.half_length, 0.0);
        double y = MAX(fabs(pair.y + forward * pair.sin + left * pair.cos) - pair.half_width, 0.0);
        least = MIN(least, x * x + y * y);
    }
    return least;
}

static inline double clearance(Pair pair) {
    if (overlap(pair, 1)) return 0;
    double one = nearest_corner(pair), other = nearest_corner(swapped(pair));
    return sqrt(MIN(one, other));
}

/* The part of a span of time in which |offset + speed * time| is within reach. */
static inline Times narrow(Times times, double offset, double speed, double reach) {
    if (speed == 0) return fabs(offset) <= reach ? times : (Times){INFINITY, -INFINITY};
    double one = (-reach - offset) / speed, other = (reach - offset) / speed;
    return (Times){MAX(times.start, MIN(one, other)), MIN(times.end, MAX(one, other))};
}

static inline Times narrow_on_own_axes(Pair pair, double vx, double vy, Times times) {
    Vector extent = other_extent(pair);
    times = narrow(times, pair.x, vx, pair.half_length + extent.x);
    return narrow(times, pair.y, vy, pair.half_width + extent.y);
}

/* From when to when the boxes overlap, if the other moves at this velocity relative to the first. */
static inline Times overlap_times(Pair pair, double vx, double vy) {
    Times times = narrow_on_own_axes(pair, vx, vy, (Times){0, INFINITY});
    double back_x = -(vx * pair.cos + vy * pair.sin), back_y = vx * pair.sin - vy * pair.cos;
    return narrow_on_own_axes(swapped(pair), back_x, back_y, times);
}

#define FRAME_SECONDS 0.1

/* Whether the front edge passed right over the other since the last frame, as over a pedestrian. */
static inline bool front_jumped_over(Pair pair, double vx, double vy) {
    Pair front = front_edge(pair);
    Times times = overlap_times(front, -vx, -vy);
    return front.x + other_extent(pair).x < 0 && times.start <= times.end && times.start < FRAME_SECONDS;
}

#endif
