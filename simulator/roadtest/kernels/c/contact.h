/* The contact flag that a policy sees, and the lane that it is in. */
#ifndef ROADTEST_CONTACT_H
#define ROADTEST_CONTACT_H
#include "dynamics.h"

#define CONTACT_RANGE 15.0f
#define LANES_REMEMBERED 64

typedef struct { float offset, angle; } LanePose;

static inline bool crosses_edge_v2(const World *world, const Scene *scene, const Actor *actor) {
    Cell cell = cell_of(scene, actor->x, actor->y);
    if (cell.column < 0) return false;
    float x = actor->x, y = actor->y, reach = 0.5f * norm(actor->length, actor->width) + 0.01f;
    int budget = MOST_SEGMENTS;
    for (int r = cell.row - 2; r <= cell.row + 2; r++) {
        Span span = strip(world->cells.at, scene, cell.column, r, 2);
        span.end = MIN(span.end, span.first + budget);
        budget -= span.end - span.first;
        for (int s = span.first; s < span.end; s++) {
            const Segment *segment = &world->segments.at[s];
            float side = (y - segment->mid_y) * segment->dir_x - (x - segment->mid_x) * segment->dir_y;
            /* One branch that is rarely taken costs less than two that cannot be predicted. */
            if (fabsf(side) + (OF_EDGE - segment->kind) * reach < reach && box_crosses(actor, segment))
                return true;
        }
    }
    return false;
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
            if (segment->kind == OF_EDGE) {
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
    bool crossed = version == 2 ? crosses_edge_v2(world, scene, actor) : scan_roads_v3(world, scene, actor, agent);
    int other = other_party(actors, scene->actors, index, version == 3);
    agent->contact = other >= 0 ? COLLISION : crossed ? OFFROAD : NO_CONTACT;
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
