/* Reading and measuring a map that nobody has checked yet. */
#include "maps_layout.h"

int64_t rt_unpack_roads(Int32Array words, Float32Array reals, int64_t legacy, RoadArray roads,
                        Float32Array points) {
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

static inline float magnitude(float value) { return value == value ? fabsf(value) : INFINITY; }

static inline float larger(float a, float b) { return MAX(a, b); }

static inline float largest(float a, float b, float c) {
    return larger(larger(magnitude(a), magnitude(b)), magnitude(c));
}

void rt_measure_scene(ObjectArray objects, RoadArray roads, Float32Array points, Float32Array measures) {
    float position = 0, velocity = 0, heading = 0, size = 0, unused = 0;
    for (int64_t index = 0; index < objects.n; index++) {
        const Object *body = &objects.at[index];
        size = larger(size, largest(body->width, body->length, body->height));
        position = larger(position, largest(body->goal_x, body->goal_y, body->goal_z));
        for (int t = 0; t < LOG_FRAMES; t++) {
            float place = largest(body->x[t], body->y[t], body->z[t]);
            float pace = largest(body->vx[t], body->vy[t], body->vz[t]), angle = magnitude(body->heading[t]);
            if (body->valid[t]) {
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
    float x_min = INFINITY, y_min = INFINITY, x_max = -INFINITY, y_max = -INFINITY;
    for (int64_t p = 0; p < points.n; p++) {
        const float *point = points.at + 3 * p;
        position = larger(position, largest(point[0], point[1], point[2]));
        x_min = MIN(x_min, point[0]), x_max = MAX(x_max, point[0]);
        y_min = MIN(y_min, point[1]), y_max = MAX(y_max, point[1]);
    }
    measures.at[TOP_POSITION] = position, measures.at[TOP_VELOCITY] = velocity, measures.at[TOP_HEADING] = heading;
    measures.at[TOP_SIZE] = size, measures.at[TOP_UNUSED] = unused;
    measures.at[ROAD_SPAN] = larger(0, larger(x_max - x_min, y_max - y_min));
}
