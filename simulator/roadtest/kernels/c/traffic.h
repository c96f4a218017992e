/* Vehicles that keep to their logged paths, at a speed set by the Intelligent Driver Model. */
#ifndef ROADTEST_TRAFFIC_H
#define ROADTEST_TRAFFIC_H
#include "dynamics.h"

/* nuPlan's values for traffic, in metres and seconds; the hardest braking is ours. */
#define STANDING_GAP 1.0f
#define HEADWAY 1.5f
#define MOST_ACCELERATION 1.0f
#define EASY_BRAKING 2.0f
#define HARDEST_BRAKING 6.0f
#define STRAYED 0.5f /* an agent this far from its logged position is no longer the one that the traffic met */
#define PATH_POINTS 512 /* a metre or more apart, which is enough to stop from 40 m/s */
#define FORESIGHT 30  /* frames of its log that a vehicle which is behind looks ahead */
#define OVERLAP 0.02f /* it aims this far past its log, or it would close in for ever */

typedef struct { float gap, speed; } Leader;

/* The path ahead, as points at least a metre apart: a standing car's log only jitters. */
static inline int trace_path(const World *world, const Scene *scene, int index, float reach, Pair *path) {
    const Actor *actor = &world->actors.at[scene->first_actor + index];
    float heading = actor->heading;
    int count = 1;
    path[0] = (Pair){actor->x, actor->y};
    for (int t = actor->cursor + 1; t < scene->frames; t++) {
        const Frame *frame = logged(world, scene, index, t);
        if (frame->valid && norm(frame->x - path[count - 1].x, frame->y - path[count - 1].y) >= 1) {
            path[count++] = (Pair){frame->x, frame->y};
            heading = frame->heading;
            if (frame->arc - actor->arc > reach || count == PATH_POINTS) return count;
        }
    }
    float beyond = 0.5f * actor->true_length + 1 + STANDING_GAP; /* the bonnet goes further than the centre */
    path[count] = (Pair){path[count - 1].x + beyond * cosf(heading), path[count - 1].y + beyond * sinf(heading)};
    return count + 1;
}

/* How far along the path the other's box blocks it (or infinity), and its speed along the path there. */
static inline Leader gap_to(const Actor *actor, const Actor *other, const Pair *path, int count) {
    float travelled = 0;
    for (int k = 0; k < count - 1; k++) {
        float length = norm(path[k + 1].x - path[k].x, path[k + 1].y - path[k].y);
        float ux = (path[k + 1].x - path[k].x) / length, uy = (path[k + 1].y - path[k].y) / length;
        float dx = other->x - path[k].x, dy = other->y - path[k].y;
        float along = dx * ux + dy * uy, across = dy * ux - dx * uy;
        float cos = fabsf(other->cos * ux + other->sin * uy), sin = fabsf(other->sin * ux - other->cos * uy);
        float half_along = 0.5f * (other->true_length * cos + other->true_width * sin);
        float half_across = 0.5f * (other->true_length * sin + other->true_width * cos + actor->true_width);
        bool beside = -half_along < along && along < length + half_along;
        if (fabsf(across) < half_across && beside && travelled + along > 0) {
            float gap = travelled + along - half_along - 0.5f * actor->true_length;
            return (Leader){gap, other->vx * ux + other->vy * uy};
        }
        travelled += length;
    }
    return (Leader){INFINITY, 0};
}

/* The gap to the nearest box on the actor's path, and that box's speed. */
static inline Leader leader(const World *world, const Scene *scene, int index, bool only_strays) {
    const Actor *actors = world->actors.at + scene->first_actor, *actor = &actors[index];
    float speed = fabsf(actor->speed);
    float reach = 10 + actor->true_length + speed * HEADWAY + speed * speed / (2 * EASY_BRAKING);
    Pair path[PATH_POINTS];
    Leader nearest = {INFINITY, 0};
    for (int k = 0, count = 0; k < scene->actors; k++) {
        const Actor *other = &actors[k];
        if (k == index || other->untouchable || (only_strays && !other->strayed)) continue;
        float distance = norm(other->x - actor->x, other->y - actor->y);
        if (distance > reach + other->true_length) continue;
        if (k >= scene->agents && fabsf(other->z - actor->z) > OTHER_LEVEL + 0.1f * distance) continue;
        if (count == 0) count = trace_path(world, scene, index, reach, path);
        Leader found = gap_to(actor, other, path, count);
        if (found.gap < nearest.gap) nearest = found;
    }
    return nearest;
}

/* From an agent's front to the nearest line at which it must stop and still can; or infinity. */
static inline float gap_to_light(const World *world, const Scene *scene, int index) {
    const Agent *agent = &world->agents.at[scene->first_agent + index];
    const Actor *actor = &world->actors.at[scene->first_actor + index];
    float nearest = INFINITY;
    for (int k = agent->first_stop_line; k < agent->first_stop_line + agent->stop_lines; k++) {
        const StopLine *line = &world->stop_lines.at[k];
        float room = line->arc - actor->arc;
        bool shown = line->start <= scene->clock && scene->clock < line->end;
        if (shown && actor->speed * actor->speed < 2 * line->most_braking * room)
            nearest = MIN(nearest, room - 0.5f * actor->true_length);
    }
    return nearest;
}

static inline float crowding_of(float speed, float gap, float lead_speed) {
    float closing = speed * (speed - lead_speed) / (2 * sqrtf(MOST_ACCELERATION * EASY_BRAKING));
    return (STANDING_GAP + MAX(speed * HEADWAY + closing, 0)) / MAX(gap, 0.1f);
}

/* The highest steady acceleration that keeps it behind its log, and so meets that at the log's speed. */
static inline float to_meet_log(const World *world, const Scene *scene, int index, float most) {
    const Actor *actor = &world->actors.at[scene->first_actor + index];
    float dt = world->rules.at->dt;
    for (int steps = 1; steps <= FORESIGHT && scene->clock + steps < scene->frames; steps++) {
        const Frame *frame = logged(world, scene, index, scene->clock + steps);
        if (!frame->valid) continue;
        float seconds = (float)steps * dt, room = frame->arc + OVERLAP - actor->arc - fabsf(actor->speed) * seconds;
        most = MIN(most, 2 * room / (seconds * (seconds + dt)));
    }
    return most;
}

/* Choose every IDM acceleration from the world as it stands, before anything moves. */
static inline void plan_speeds(const World *world, const Scene *scene) {
    Actor *actors = world->actors.at + scene->first_actor;
    int t = MIN(scene->clock, scene->frames - 1);
    for (int index = 0; index < scene->actors; index++) {
        Actor *actor = &actors[index];
        const Frame *frame = logged(world, scene, index, t);
        if (index < scene->agents)
            actor->strayed =
                actor->x != FAR && (!frame->valid || norm(actor->x - frame->x, actor->y - frame->y) > STRAYED);
        else
            actor->strayed = actor->motion == BY_IDM;
    }
    for (int index = 0; index < scene->actors; index++) {
        Actor *actor = &actors[index];
        const Frame *frame = logged(world, scene, index, t);
        bool watching = world->rules.at->reactive && index >= scene->agents && actor->may_react;
        if (actor->x == FAR || !(watching || actor->motion == BY_IDM)) continue;
        if (actor->motion == BY_LOG) {
            actor->cursor = t, actor->arc = frame->arc;
            if (leader(world, scene, index, true).gap == INFINITY) continue;
            actor->motion = BY_IDM;
            if (actor->left_log < 0) actor->left_log = scene->clock + 1;
        }
        Leader lead = leader(world, scene, index, false);
        float speed = fabsf(actor->speed);
        float crowding = crowding_of(speed, lead.gap, lead.speed);
        if (index < scene->agents) {
            float at_light = crowding_of(speed, gap_to_light(world, scene, index), 0);
            crowding = MAX(crowding, at_light);
        }
        float haste = speed / MAX(actor->peak_speed, 0.1f);
        float wanted = MOST_ACCELERATION * (1 - haste * haste * haste * haste - crowding * crowding);
        if (watching && actor->arc < frame->arc) {
            float most = to_meet_log(world, scene, index, MOST_ACCELERATION);
            wanted = MIN(wanted, most);
        }
        actor->acceleration = clamp(wanted, -HARDEST_BRAKING, MOST_ACCELERATION);
    }
}

/* It replays again once the log's speed is within its reach. Until then it only keeps level. */
static inline void join_log(Actor *actor, const Frame *due, int clock, float dt) {
    float before = actor->speed, reach = HARDEST_BRAKING * dt;
    place(actor, due, true);
    if (fabsf(actor->speed - before) <= reach) {
        actor->motion = BY_LOG;
        return;
    }
    float speed = clamp(actor->speed, before - reach, before + reach);
    set_velocity(actor, speed * actor->cos, speed * actor->sin);
    actor->cursor = clock, actor->arc = due->arc;
}

static inline void follow_path(const World *world, const Scene *scene, int index) {
    Actor *actor = &world->actors.at[scene->first_actor + index];
    bool is_traffic = index >= scene->agents;
    if (actor->x == FAR) return;
    float dt = world->rules.at->dt, speed = MAX(fabsf(actor->speed) + actor->acceleration * dt, 0);
    actor->arc += speed * dt;
    if (is_traffic && scene->clock < scene->frames) {
        /* Traffic never gets ahead of its log, which knows of red lights and right of way. */
        const Frame *due = logged(world, scene, index, scene->clock);
        if (due->valid && actor->arc >= due->arc) {
            join_log(actor, due, scene->clock, dt);
            return;
        }
    }
    for (int t = actor->cursor + 1; t < scene->frames; t++) {
        const Frame *start = logged(world, scene, index, actor->cursor), *end = logged(world, scene, index, t);
        if (!end->valid) continue;
        if (end->arc <= actor->arc) {
            actor->cursor = t;
            continue;
        }
        float share = (actor->arc - start->arc) / (end->arc - start->arc), turn = end->heading - start->heading;
        actor->x = start->x + share * (end->x - start->x);
        actor->y = start->y + share * (end->y - start->y);
        actor->z = start->z + share * (end->z - start->z);
        turn_to(actor, start->heading + share * atan2f(sinf(turn), cosf(turn)));
        if (end->vx * actor->cos + end->vy * actor->sin < -0.5f) speed = -speed;
        set_velocity(actor, speed * actor->cos, speed * actor->sin);
        return;
    }
    place(actor, logged(world, scene, index, actor->cursor), false); /* the path has run out */
    set_velocity(actor, 0, 0);
    if (is_traffic) actor->x = actor->y = FAR, actor->motion = BY_LOG;
}

#endif
