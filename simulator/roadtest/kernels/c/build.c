/* From a scene's records to the world's arrays. */
#include "geometry.h"

#define PARKED_SPEED 0.5f
#define PARKED_PATH 1.0f

/* PufferDrive's recurrence. Its rounding decides which cell a segment falls in. */
static Vertex running_mean(Vertex mean, float x, float y, float z, int64_t count) {
    float k = (float)count;
    return (Vertex){mean.x + (x - mean.x) / k, mean.y + (y - mean.y) / k, mean.z + (z - mean.z) / k};
}

/* A stray object must not draw the centre so far off that float32 gets coarse on the roads. */
static double near_roads(double mean, double lowest) {
    return lowest == INFINITY ? mean : MIN(MAX(mean, lowest - WIDEST_REACH), lowest + WIDEST_REACH);
}

static Vertex centred(const Scene *scene, double x, double y, double z) {
    if (x == FAR) return (Vertex){(float)x, (float)y, (float)z};
    return (Vertex){(float)(x - scene->centre[0]), (float)(y - scene->centre[1]), (float)(z - scene->centre[2])};
}

static Vertex point(const Scene *scene, Float64Array points, int64_t index) {
    const double *at = points.at + 3 * index;
    return centred(scene, at[0], at[1], at[2]);
}

static bool is_gridded(const Road *road) { return LANE <= road->kind && road->kind <= EDGE; }

void rt_size_scene(StateArray log, RoadArray roads, Float64Array points, int64_t use_z, SceneArray scene) {
    Scene *out = scene.at;
    Vertex mean = {0, 0, 0};
    int64_t count = 0;
    double west = INFINITY, south = INFINITY;
    for (const State *state = log.at; state < log.at + log.n * log.width; state++)
        if (state->valid) mean = running_mean(mean, (float)state->x, (float)state->y, state->z, ++count);
    for (int64_t r = 0; r < roads.n; r++) {
        const Road *road = &roads.at[r];
        if (road->kind < LANE) continue;
        for (int64_t p = road->first; p < road->first + road->count; p++) {
            const double *at = points.at + 3 * p;
            mean = running_mean(mean, (float)at[0], (float)at[1], (float)at[2], ++count);
            if (at[0] != FAR) west = MIN(west, at[0]), south = MIN(south, at[1]);
        }
    }
    out->centre[0] = near_roads(mean.x, west);
    out->centre[1] = near_roads(mean.y, south);
    out->centre[2] = use_z ? mean.z : 0;

    float x_min = INFINITY, y_min = INFINITY, x_max = -INFINITY, y_max = -INFINITY;
    for (int64_t r = 0; r < roads.n; r++) {
        const Road *road = &roads.at[r];
        if (!is_gridded(road)) continue;
        out->segments += MAX(road->count - 1, 0);
        if (road->kind == LANE) {
            out->lanes++;
            out->vertices += road->count;
        }
        for (int p = road->first; p < road->first + road->count; p++) {
            Vertex v = point(out, points, p);
            if (v.x == FAR || v.y == FAR) continue;
            x_min = MIN(x_min, v.x), y_min = MIN(y_min, v.y);
            x_max = MAX(x_max, v.x), y_max = MAX(y_max, v.y);
        }
    }
    if (x_max > x_min && y_max > y_min) {
        out->x_min = x_min, out->y_min = y_min;
        out->columns = (int32_t)ceilf(MIN((x_max - x_min) / CELL_METRES, 2.0f * MOST_CELLS));
        out->rows = (int32_t)ceilf(MIN((y_max - y_min) / CELL_METRES, 2.0f * MOST_CELLS));
    }
    out->roads = (int32_t)roads.n;
    out->start_lane = roads.n > 0 && roads.at[0].kind == LANE ? 0 : -1;
}

static void load_log(const World *world, const Scene *scene, BodyArray bodies, StateArray log) {
    for (int a = 0; a < scene->actors; a++) {
        Actor *actor = &world->actors.at[scene->first_actor + a];
        const Body *body = &bodies.at[actor->object];
        const State *states = log.at + actor->object * log.width;
        float arc = 0, peak = 0;
        for (int t = 0, last = -1; t < scene->frames; t++) {
            const State *state = &states[t];
            Vertex at = centred(scene, state->x, state->y, state->z);
            float vx = state->vx, vy = state->vy;
            if (state->valid) {
                if (last >= 0) arc += norm((float)(state->x - states[last].x), (float)(state->y - states[last].y));
                peak = MAX(peak, vx * vx + vy * vy);
                last = t;
            }
            world->frames.at[scene->first_frame + t * scene->actors + a] =
                (Frame){at.x, at.y, at.z, state->heading, vx, vy, arc, state->valid};
        }
        actor->peak_speed = sqrtf(peak);
        actor->may_react = body->kind == VEHICLE && actor->peak_speed > PARKED_SPEED && arc > PARKED_PATH;
        if (a < scene->agents) {
            float *goal = world->agents.at[scene->first_agent + a].first_goal;
            goal[0] = (float)(body->goal_x - scene->centre[0]);
            goal[1] = (float)(body->goal_y - scene->centre[1]);
            goal[2] = (float)(body->goal_z - scene->centre[2]);
        }
    }
}

static void shape_segment(Segment *segment, Vertex start, Vertex end, bool use_z) {
    segment->x0 = start.x, segment->y0 = start.y, segment->z0 = start.z;
    segment->x1 = end.x, segment->y1 = end.y;
    segment->mid_x = (start.x + end.x) * 0.5f;
    segment->mid_y = (start.y + end.y) * 0.5f;
    segment->mid_z = (start.z + end.z) * 0.5f;
    float dx = end.x - segment->mid_x, dy = end.y - segment->mid_y, planar = norm(dx, dy);
    segment->half_length = use_z ? norm(planar, end.z - segment->mid_z) : planar;
    segment->dir_x = planar > 0 ? dx / planar : 0;
    segment->dir_y = planar > 0 ? dy / planar : 0;
}

/* Count each cell's segments, or place them. Going backwards keeps file order within a cell. */
static void sweep_roads(const World *world, const Scene *scene, RoadArray roads, Float64Array points,
                        bool place) {
    int lane = scene->lanes, vertex = scene->vertices;
    for (int64_t r = roads.n - 1; r >= 0; r--) {
        const Road *road = &roads.at[r];
        if (!is_gridded(road)) continue;
        if (road->kind == LANE) lane--, vertex -= road->count;
        for (int k = road->count - 2; k >= 0; k--) {
            Vertex start = point(scene, points, road->first + k);
            Vertex end = point(scene, points, road->first + k + 1);
            Cell cell = cell_of(scene, (start.x + end.x) * 0.5f, (start.y + end.y) * 0.5f);
            if (cell.column < 0) continue;
            int32_t *slot = &world->cells.at[scene->first_cell + cell.row * scene->columns + cell.column];
            *slot += place ? -1 : 1;
            if (place) {
                Segment *segment = &world->segments.at[*slot];
                segment->kind = (float)(road->kind - LANE), segment->lane = lane, segment->vertex = vertex + k;
                shape_segment(segment, start, end, world->rules.at->version == 3);
            }
        }
    }
}

static void load_lanes(const World *world, const Scene *scene, RoadArray roads, Float64Array points) {
    int lane = scene->first_lane, count = 0;
    for (int64_t r = 0; r < roads.n; r++) {
        const Road *road = &roads.at[r];
        if (road->kind != LANE) continue;
        world->lanes.at[lane++] = (Run){count, road->count};
        for (int k = 0; k < road->count; k++)
            world->vertices.at[scene->first_vertex + count++] = point(scene, points, road->first + k);
    }
}

void rt_load_scene(const World *world, int64_t index, BodyArray bodies, StateArray log, RoadArray roads,
                   Float64Array points) {
    const Scene *scene = &world->scenes.at[index];
    load_log(world, scene, bodies, log);
    load_lanes(world, scene, roads, points);
    /* A counting sort of the segments by cell. */
    sweep_roads(world, scene, roads, points, false);
    int32_t *cells = world->cells.at + scene->first_cell, end = scene->first_segment;
    for (int cell = 0; cell <= scene->columns * scene->rows; cell++) cells[cell] = end += cells[cell];
    sweep_roads(world, scene, roads, points, true);
}
