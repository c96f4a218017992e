/* The careful driver: it keeps to the human's log, but brakes for what it saw a reaction time ago. */
#ifndef ROADTEST_CAREFUL_H
#define ROADTEST_CAREFUL_H
#include "traffic.h"

#define FIRM_BRAKING 3.0f /* it lets a hazard come nearer until it needs this much */
#define EMERGENCY_BRAKING 7.5f
#define CATCHING_UP 2.5f /* m/s², once it is behind the human */
#define HURRY 3.0f       /* m/s above the human's speed, likewise */
#define ROOM_LEFT 0.5f   /* metres that it stops short */
#define MOST_FORESIGHT 64
#define GLANCE 3 /* frames over which it judges whether another is braking */

typedef struct { float x, y, cos, sin, arc; } Place;

/* Where it will be in each of the next frames, if nothing is in its way. */
static inline int plan_places(const World *world, const Scene *scene, int index, Place *places) {
    const Actor *actor = &world->actors.at[scene->first_actor + index];
    float dt = world->rules.at->dt, speed = fabsf(actor->speed);
    float seconds = 1 + speed / (2 * FIRM_BRAKING);
    int count = MIN((int)(seconds / dt) + REACTION_FRAMES, MOST_FORESIGHT), t = actor->cursor;
    for (int k = 0; k < count; k++) {
        float ahead = (float)(k + 1) * dt, arc = actor->arc + ahead * (speed + 0.5f * CATCHING_UP * ahead);
        arc = MIN(arc, logged(world, scene, index, MIN(scene->clock + k + 1, scene->frames - 1))->arc);
        while (t < scene->frames &&
               (!logged(world, scene, index, t)->valid || logged(world, scene, index, t)->arc < arc))
            t++;
        bool log_is_over = scene->clock + k + 1 >= scene->frames;
        if (t == scene->frames || (k > 0 && arc == places[k - 1].arc && log_is_over)) return k;
        const Frame *frame = logged(world, scene, index, t);
        float cos = cosf(frame->heading), sin = sinf(frame->heading), short_by = frame->arc - arc;
        places[k] = (Place){frame->x - short_by * cos, frame->y - short_by * sin, cos, sin, arc};
    }
    return count;
}

static inline bool boxes_meet(const Actor *actor, Place place, const Actor *other, float x, float y) {
    float dx = x - place.x, dy = y - place.y;
    float cos = fabsf(other->cos * place.cos + other->sin * place.sin);
    float sin = fabsf(other->sin * place.cos - other->cos * place.sin);
    float length = actor->true_length, width = actor->true_width;
    return 2 * fabsf(dx * place.cos + dy * place.sin) < length + other->true_length * cos + other->true_width * sin &&
           2 * fabsf(dy * place.cos - dx * place.sin) < width + other->true_length * sin + other->true_width * cos &&
           2 * fabsf(dx * other->cos + dy * other->sin) < other->true_length + length * cos + width * sin &&
           2 * fabsf(dy * other->cos - dx * other->sin) < other->true_width + length * sin + width * cos;
}

static inline float seen_braking(const World *world, const Scene *scene, int index) {
    const Actor *other = &world->actors.at[scene->first_actor + index];
    if (other->motion != BY_LOG) return other->motion == BY_IDM ? MAX(-other->acceleration, 0) : 0;
    if (scene->clock < GLANCE || scene->clock >= scene->frames) return 0;
    const Frame *before = logged(world, scene, index, scene->clock - GLANCE);
    float lost = norm(before->vx, before->vy) - fabsf(other->speed);
    return before->valid ? MAX(lost / (GLANCE * world->rules.at->dt), 0) : 0;
}

/* The last of the planned places that is clear of the other, if that goes straight on; or infinity. */
static inline float clear_until(
    const World *world, const Scene *scene, int index, int k, const Place *places, int count) {
    const Actor *actor = &world->actors.at[scene->first_actor + index];
    const Actor *other = &world->actors.at[scene->first_actor + k];
    float speed = MAX(fabsf(other->speed), 0.01f), braking = seen_braking(world, scene, k), clear = actor->arc;
    for (int n = 0; n < count; n++) {
        float seconds = MIN((float)(n + 1) * world->rules.at->dt, speed / MAX(braking, 0.001f));
        float gone = seconds * (1 - 0.5f * braking * seconds / speed);
        float x = other->x + other->vx * gone, y = other->y + other->vy * gone;
        if (boxes_meet(actor, places[n], other, x, y)) return clear;
        clear = places[n].arc;
    }
    return INFINITY;
}

/* The arc at which it should stop, for all that it sees now; or infinity. */
static inline float hazard(const World *world, const Scene *scene, int index) {
    const Actor *actors = world->actors.at + scene->first_actor, *actor = &actors[index];
    Place places[MOST_FORESIGHT];
    int count = plan_places(world, scene, index, places);
    float nearest = INFINITY, seconds = (float)count * world->rules.at->dt;
    for (int k = 0; k < scene->actors && count > 0; k++) {
        const Actor *other = &actors[k];
        float dx = other->x - actor->x, dy = other->y - actor->y, distance = norm(dx, dy);
        float reach = places[count - 1].arc - actor->arc + fabsf(other->speed) * seconds;
        if (k == index || other->untouchable || distance > reach + actor->true_length + other->true_length) continue;
        if (dx * actor->cos + dy * actor->sin <= 0) continue; /* braking does not help against those behind */
        if (k >= scene->agents && fabsf(other->z - actor->z) > OTHER_LEVEL + 0.1f * distance) continue;
        nearest = MIN(nearest, clear_until(world, scene, index, k, places, count));
    }
    return nearest - ROOM_LEFT;
}

/* Choose its acceleration, before anything moves. Infinity means that it goes on as the human did. */
static inline void plan_carefully(const World *world, const Scene *scene, int index) {
    Agent *agent = &world->agents.at[scene->first_agent + index];
    Actor *actor = &world->actors.at[agent->actor];
    int slot = agent->steps % REACTION_FRAMES, now = MIN(scene->clock, scene->frames - 1);
    float room = (agent->steps < REACTION_FRAMES ? INFINITY : agent->hazards[slot]) - actor->arc;
    agent->hazards[slot] = actor->x == FAR ? INFINITY : hazard(world, scene, index);

    float dt = world->rules.at->dt, speed = fabsf(actor->speed);
    float needed = speed * speed / (2 * MAX(room, 0.001f));
    const Frame *due = logged(world, scene, index, now), *passed = logged(world, scene, index, actor->cursor);
    if (needed > FIRM_BRAKING) {
        actor->acceleration = -MIN(needed, EMERGENCY_BRAKING);
    } else if (actor->arc >= due->arc && fabsf(speed - norm(due->vx, due->vy)) <= EMERGENCY_BRAKING * dt) {
        actor->acceleration = INFINITY;
    } else {
        float safe = sqrtf(2 * FIRM_BRAKING * MAX(room - speed * dt, 0));
        float fastest = MIN(safe, norm(passed->vx, passed->vy) + HURRY);
        float wanted = MIN((fastest - speed) / dt, to_meet_log(world, scene, index, CATCHING_UP));
        actor->acceleration = MAX(wanted, -EMERGENCY_BRAKING);
    }
}

static inline void drive_carefully(const World *world, const Scene *scene, int index) {
    Actor *actor = &world->actors.at[scene->first_actor + index];
    if (actor->acceleration == INFINITY) {
        replay(world, scene, index, true);
        actor->cursor = MIN(scene->clock, scene->frames - 1);
        actor->arc = logged(world, scene, index, actor->cursor)->arc;
    } else {
        follow_path(world, scene, index);
    }
}

#endif
