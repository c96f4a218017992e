/* Reading and measuring a map that nobody has checked yet. */
#include "maps_layout.h"

int64_t rt_unpack_objects(Int32Array words, Float32Array reals, BodyArray bodies, StateArray log) {
    int64_t frames = log.width;
    for (int64_t index = 0; index < bodies.n; index++) {
        int64_t at = index * (8 * frames + 11), tail = at + 4 + 8 * frames;
        int32_t kind = words.at[at + 1];
        if (kind < VEHICLE || kind > CYCLIST || words.at[at + 3] != frames) return index;
        for (int64_t t = 0; t < frames; t++) {
            const float *x = reals.at + at + 4 + t;
            log.at[index * frames + t] = (State){
                .x = x[0], .y = x[frames], .z = x[2 * frames],
                .vx = x[3 * frames], .vy = x[4 * frames], .vz = x[5 * frames],
                .heading = x[6 * frames], .valid = words.at[at + 4 + t + 7 * frames],
            };
        }
        const float *rest = reals.at + tail;
        bodies.at[index] = (Body){
            .kind = kind, .id = words.at[at + 2], .width = rest[0], .length = rest[1], .height = rest[2],
            .goal_x = rest[3], .goal_y = rest[4], .goal_z = rest[5], .expert = words.at[tail + 6],
        };
    }
    return bodies.n;
}

int64_t rt_unpack_roads(Int32Array words, Float32Array reals, int64_t legacy, RoadArray roads,
                        Float64Array points) {
    int64_t head = legacy ? 2 : 4, at = 0, first = 0;
    for (int64_t index = 0; index < roads.n; index++) {
        if (at + head > words.n) return index;
        int64_t count = words.at[at + head - 1], tail = at + head + 3 * count;
        if (count < 0 || first + count > points.n || tail + 7 > words.n) return index;
        for (int64_t p = 0; p < count; p++)
            for (int axis = 0; axis < 3; axis++)
                points.at[3 * (first + p) + axis] = reals.at[at + head + axis * count + p];
        const float *rest = reals.at + tail;
        roads.at[index] = (Road){
            .kind = words.at[legacy ? at : at + 1], .id = legacy ? 0 : words.at[at + 2],
            .first = (int32_t)first, .count = (int32_t)count,
            .width = rest[0], .length = rest[1], .height = rest[2],
            .goal_x = rest[3], .goal_y = rest[4], .goal_z = rest[5], .expert = words.at[tail + 6],
        };
        at = tail + 7;
        first += count;
    }
    return roads.n;
}

int64_t rt_has_heading_beyond(StateArray log, double limit) {
    bool beyond = false;
    for (const State *state = log.at; state < log.at + log.n * log.width; state++)
        beyond |= (state->valid != 0) & (fabsf(state->heading) > limit);
    return beyond;
}

static inline float magnitude(double value) { return value == value ? (float)fabs(value) : INFINITY; }

static inline float larger(float a, float b) { return MAX(a, b); }

static inline float largest(double a, double b, double c) {
    return larger(larger(magnitude(a), magnitude(b)), magnitude(c));
}

void rt_measure_scene(BodyArray bodies, StateArray log, RoadArray roads, Float64Array points,
                      Float32Array measures) {
    float position = 0, velocity = 0, heading = 0, size = 0, unused = 0;
    for (int64_t index = 0; index < bodies.n; index++) {
        const Body *body = &bodies.at[index];
        size = larger(size, largest(body->width, body->length, body->height));
        position = larger(position, largest(body->goal_x, body->goal_y, body->goal_z));
        for (int64_t t = 0; t < log.width; t++) {
            const State *state = &log.at[index * log.width + t];
            float place = largest(state->x, state->y, state->z);
            float pace = largest(state->vx, state->vy, state->vz), angle = magnitude(state->heading);
            if (state->valid) {
                position = larger(position, place);
                velocity = larger(velocity, pace);
                heading = larger(heading, angle);
            } else {
                unused = larger(unused, larger(larger(place, pace), angle));
            }
        }
    }
    for (int64_t index = 0; index < roads.n; index++) {
        const Road *road = &roads.at[index];
        unused = larger(unused, largest(road->width, road->length, road->height));
        unused = larger(unused, largest(road->goal_x, road->goal_y, road->goal_z));
    }
    double x_min = INFINITY, y_min = INFINITY, x_max = -INFINITY, y_max = -INFINITY;
    for (int64_t p = 0; p < points.n; p++) {
        const double *point = points.at + 3 * p;
        position = larger(position, largest(point[0], point[1], point[2]));
        x_min = MIN(x_min, point[0]), x_max = MAX(x_max, point[0]);
        y_min = MIN(y_min, point[1]), y_max = MAX(y_max, point[1]);
    }
    measures.at[TOP_POSITION] = position, measures.at[TOP_VELOCITY] = velocity, measures.at[TOP_HEADING] = heading;
    measures.at[TOP_SIZE] = size, measures.at[TOP_UNUSED] = unused;
    measures.at[ROAD_SPAN] = larger(0, larger((float)(x_max - x_min), (float)(y_max - y_min)));
}
