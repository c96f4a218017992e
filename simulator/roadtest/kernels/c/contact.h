/* The contact flag that a policy sees, and the lane that it is in. */
#ifndef ROADTEST_CONTACT_H
#define ROADTEST_CONTACT_H
#include "dynamics.h"

#define MOST_SEGMENTS 750 /* drive-2.0 examines no more than these */
#define CONTACT_RANGE 15.0f
#define LANE_RANGE 4.0f
#define LANES_REMEMBERED 64

typedef struct { float offset, angle; } LanePose;

static inline float direction_at(const Vertex *start) {
    return atan2f(start[1].y - start[0].y, start[1].x - start[0].x);
}

static inline float fold(float angle) { return angle > PI ? PI + PI - angle : angle; }

/* More than 30 degrees off. Past a whole turn PufferDrive's fold goes negative, and forgives anything. */
static inline bool points_elsewhere(const Actor *actor, const Segment *segment) {
    if (fabsf(actor->heading) < PI && segment->half_length > 0)
        return segment->dir_x * actor->cos + segment->dir_y * actor->sin < 0.8660254f;
    float direction = atan2f(segment->y1 - segment->y0, segment->x1 - segment->x0);
    return fold(fabsf(direction - actor->heading)) > PI / 6;
}

/* Set the agent's alignment, and say whether it crosses an edge. */
static inline bool scan_roads_v2(const World *world, const Scene *scene, const Actor *actor, Agent *agent) {
    Cell cell = cell_of(scene, actor->x, actor->y);
    if (cell.column < 0) return false;
    const Segment *best = NULL;
    float best_cost = nextafterf(LANE_RANGE, INFINITY);
    int budget = MOST_SEGMENTS;
    bool crossed = false;
    for (int r = cell.row - 2; r <= cell.row + 2 && !crossed; r++) {
        Span span = strip(world->cells.at, scene, cell.column, r, 2);
        span.end = MIN(span.end, span.first + budget);
        budget -= span.end - span.first;
        for (int s = span.first; s < span.end && !crossed; s++) {
            const Segment *segment = &world->segments.at[s];
            if (segment->kind == LANE) {
                /* The distance to its line is a lower bound, which rules out most lanes cheaply. */
                float side = (actor->y - segment->y0) * segment->dir_x - (actor->x - segment->x0) * segment->dir_y;
                if (fabsf(side) > best_cost + 0.01f) continue;
                Pair d = offset_from(actor->x, actor->y, segment->x0, segment->y0, segment->x1, segment->y1);
                float cost = norm(d.x, d.y);
                if (cost < best_cost && points_elsewhere(actor, segment)) cost += 3;
                if (cost < best_cost) best = segment, best_cost = cost;
            } else if (segment->kind == EDGE) {
                crossed = box_crosses(actor, segment);
            }
        }
    }
    if (best) {
        const Vertex *start = &world->vertices.at[scene->first_vertex + best->vertex];
        float direction = direction_at(start);
        if (best->vertex > world->lanes.at[scene->first_lane + best->lane].first)
            direction = (direction + direction_at(start - 1)) / 2;
        agent->aligned = fold(fabsf(actor->heading - direction)) < PI / 12;
    }
    return crossed;
}

/* The offset to the right of a whole lane (infinite if too far), and the heading relative to it. */
static inline LanePose lane_pose(const Vertex *vertices, int count, const Actor *actor) {
    int nearest = 0;
    float least = INFINITY, side = 0;
    for (int k = 0; k < count - 1; k++) {
        Vertex a = vertices[k], b = vertices[k + 1];
        Pair d = offset_from(actor->x, actor->y, a.x, a.y, b.x, b.y);
        if (d.x * d.x + d.y * d.y < least) {
            nearest = k, least = d.x * d.x + d.y * d.y;
            side = d.x * (b.y - a.y) - d.y * (b.x - a.x);
        }
    }
    float offset = copysignf(sqrtf(least), side), direction = 0, total = 0;
    if (fabsf(offset) > 3 * actor->width) return (LanePose){INFINITY, 0};
    for (int k = MAX(nearest - 1, 0); k < MIN(nearest + 2, count - 1); k++) {
        float weight = k == nearest ? 2 : 1;
        total += weight;
        direction += wrap(direction_at(vertices + k) - direction) * weight / total;
    }
    return (LanePose){offset, wrap(actor->heading - direction)};
}

/* Set the agent's lane, and say whether it crosses an edge. */
static inline bool scan_roads_v3(const World *world, const Scene *scene, const Actor *actor, Agent *agent) {
    Cell cell = cell_of(scene, actor->x, actor->y);
    int current = agent->lane, tried[LANES_REMEMBERED]; /* trying a lane twice would only cost time */
    float best_cost = INFINITY;
    bool crossed = false;
    agent->lane = -1, agent->lane_offset = LANE_RANGE, agent->lane_cos = 0;
    for (int k = 0; k < LANES_REMEMBERED; k++) tried[k] = -1;
    for (int r = cell.row - 2; r <= cell.row + 2 && cell.column >= 0 && !crossed; r++) {
        Span span = strip(world->cells.at, scene, cell.column, r, 2);
        for (int s = span.first; s < span.end && !crossed; s++) {
            const Segment *segment = &world->segments.at[s];
            if (segment->kind == EDGE) {
                crossed = fabsf(segment->z0 - actor->z) <= OTHER_LEVEL && box_crosses(actor, segment);
                continue;
            }
            if (tried[segment->lane % LANES_REMEMBERED] == segment->lane) continue;
            tried[segment->lane % LANES_REMEMBERED] = segment->lane;
            Run run = world->lanes.at[scene->first_lane + segment->lane];
            LanePose pose = lane_pose(world->vertices.at + scene->first_vertex + run.first, run.count, actor);
            float cost = 0.6f * fabsf(pose.offset) / LANE_RANGE + 0.4f * fabsf(pose.angle) / PI;
            if (current >= 0 && segment->lane != current) cost += 0.05f;
            if (cost < best_cost) {
                best_cost = cost;
                agent->lane = segment->lane, agent->lane_offset = pose.offset, agent->lane_cos = cosf(pose.angle);
            }
        }
    }
    agent->aligned = fabsf(agent->lane_cos) > 0.965f;
    return crossed;
}

static inline int other_party(const Actor *actors, int count, int index, bool use_z) {
    const Actor *actor = &actors[index];
    if (actor->untouchable || actor->x == FAR) return -1;
    for (int k = 0; k < count; k++) {
        const Actor *other = &actors[k];
        float dx = other->x - actor->x, dy = other->y - actor->y;
        if (dx * dx + dy * dy > CONTACT_RANGE * CONTACT_RANGE || k == index || other->untouchable) continue;
        if (use_z && fabsf(other->z - actor->z) > 0.5f * (other->height + actor->height)) continue;
        if (boxes_overlap(actor, other)) return k;
    }
    return -1;
}

/* Set an agent's contact and lane values. Returns the other party of a collision, or -1. */
static inline int find_contact(const World *world, const Scene *scene, int index) {
    const Actor *actors = world->actors.at + scene->first_actor, *actor = &actors[index];
    Agent *agent = &world->agents.at[scene->first_agent + index];
    int version = world->rules.at->version;
    agent->contact = NO_CONTACT, agent->aligned = false;
    if (version == 2 ? scan_roads_v2(world, scene, actor, agent) : scan_roads_v3(world, scene, actor, agent))
        agent->contact = OFFROAD;
    int other = other_party(actors, scene->actors, index, version == 3);
    if (other >= 0) agent->contact = COLLISION;
    return other;
}

static inline void remove_actor(const World *world, const Scene *scene, int index) {
    Actor *actor = &world->actors.at[scene->first_actor + index];
    actor->x = actor->y = FAR;
    if (index < scene->agents)
        world->agents.at[scene->first_agent + index].removed = true;
    else if (actor->left_log < 0)
        actor->left_log = scene->clock + 1;
}

static inline void suffer_contact(const World *world, const Scene *scene, int index, int other) {
    const Rules *rules = world->rules.at;
    Agent *agent = &world->agents.at[scene->first_agent + index];
    if (agent->contact == NO_CONTACT) return;
    int behaviour = agent->contact == COLLISION ? rules->collision_behavior : rules->offroad_behavior;
    if (behaviour == STOP) {
        agent->stopped = true;
        set_velocity(&world->actors.at[agent->actor], 0, 0);
    } else if (behaviour == REMOVE) {
        remove_actor(world, scene, index);
        if (other >= 0) remove_actor(world, scene, other);
    }
}

#endif
