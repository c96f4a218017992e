/* How actors move: by the two vehicle models, or along their logs. */
#ifndef ROADTEST_DYNAMICS_H
#define ROADTEST_DYNAMICS_H
#include "geometry.h"

#define OTHER_LEVEL 4.0f /* a road this far above or below is a bridge or a tunnel */
#define HEIGHT_SAMPLES 30

static inline const Frame *logged(const World *world, const Scene *scene, int actor, int t) {
    return &world->frames.at[scene->first_frame + t * scene->actors + actor];
}

static inline void place(Actor *actor, const Frame *frame, bool with_velocity) {
    actor->x = frame->x, actor->y = frame->y, actor->z = frame->z;
    turn_to(actor, frame->heading);
    if (with_velocity) set_velocity(actor, frame->vx, frame->vy);
}

static inline void replay(const World *world, const Scene *scene, int index, bool with_velocity) {
    Actor *actor = &world->actors.at[scene->first_actor + index];
    if (actor->x == FAR && !world->rules.at->as_recorded) return;
    if (scene->clock < scene->frames && logged(world, scene, index, scene->clock)->valid) {
        place(actor, logged(world, scene, index, scene->clock), with_velocity);
    } else if (actor->x != FAR) {
        actor->x = actor->y = FAR;
        turn_to(actor, 0);
        set_velocity(actor, actor->vx, actor->vy);
    }
}

static inline void move_classic(Actor *actor, float acceleration, float steering, float dt) {
    float speed = clamp(actor->speed + acceleration * dt, -100, 100), tangent = tanf(steering);
    float slip = (float)tanh(0.5 * tangent); /* tanh, not atan, and in double: checkpoints were trained on it */
    float vx = speed * cosf(actor->heading + slip), vy = speed * sinf(actor->heading + slip);
    actor->x += vx * dt;
    actor->y += vy * dt;
    turn_to(actor, actor->heading + speed * cosf(slip) * tangent / actor->length * dt);
    set_velocity(actor, vx, vy);
}

static inline float stop_at_zero(float old, float new, float low, float high) {
    return old * new < 0 ? 0 : clamp(new, low, high);
}

static inline void move_jerk(Actor *actor, Agent *agent, const Rules *rules, float along, float across) {
    float dt = rules->dt, tiny = 1e-5f, wheelbase = 0.6f * actor->length;
    float a_long = stop_at_zero(agent->a_long, agent->a_long + along * dt, -5, 2.5f);
    float wanted_lat = stop_at_zero(agent->a_lat, agent->a_lat + across * dt, -4, 4);
    float speed = stop_at_zero(actor->speed, actor->speed + 0.5f * (a_long + agent->a_long) * dt, -2, 20);

    float wanted = wanted_lat / MAX(speed * speed, tiny);
    if (rules->version == 2) wanted = copysignf(MAX(fabsf(wanted), tiny), wanted);
    float change = clamp(atanf(wanted * wheelbase) - agent->steering, -0.6f * dt, 0.6f * dt);
    agent->steering = clamp(agent->steering + change, -0.55f, 0.55f);
    float curvature = tanf(agent->steering) / wheelbase, a_lat = speed * speed * curvature;

    float distance = 0.5f * (speed + actor->speed) * dt, turn = distance * curvature;
    float forward = distance, left = 0;
    if (fabsf(curvature) >= tiny && fabsf(turn) >= tiny) {
        forward = sinf(turn) / curvature;
        left = (1 - cosf(turn)) / curvature;
    }
    actor->x += forward * actor->cos - left * actor->sin;
    actor->y += forward * actor->sin + left * actor->cos;
    turn_to(actor, wrap(actor->heading + turn));
    set_velocity(actor, speed * actor->cos, speed * actor->sin);

    agent->jolted = MAX(fabsf(a_long - agent->a_long), fabsf(a_lat - agent->a_lat)) / dt > 5;
    agent->a_long = a_long, agent->a_lat = a_lat;
    agent->leg_length += fabsf(distance);
    agent->path_length += fabsf(distance);
}

/* drive-3.0: take the mean height of the nearby segments that are closest in height. */
static inline void follow_height(const int32_t *cells, const Segment *segments, const Scene *scene,
                                 Actor *actor) {
    Cell cell = cell_of(scene, actor->x, actor->y);
    if (cell.column < 0) return;
    float rises[HEIGHT_SAMPLES + 1], total = 0;
    int count = 0;
    for (int r = cell.row - 1; r <= cell.row + 1; r++) {
        Span span = strip(cells, scene, cell.column, r, 1);
        for (int s = span.first; s < span.end; s++) {
            float rise = segments[s].z0 - actor->z;
            if (!(fabsf(rise) < OTHER_LEVEL)) continue;
            int slot = count;
            for (; slot > 0 && fabsf(rises[slot - 1]) > fabsf(rise); slot--) rises[slot] = rises[slot - 1];
            rises[slot] = rise;
            count = MIN(count + 1, HEIGHT_SAMPLES);
        }
    }
    for (int k = 0; k < count; k++) total += rises[k];
    actor->z += total / (float)MAX(count, 1);
}

#endif
