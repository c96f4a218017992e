/* Rewards, goals and the tallies behind PufferDrive's metrics. */
#ifndef ROADTEST_OUTCOME_H
#define ROADTEST_OUTCOME_H
#include "geometry.h"

static inline void earn(Agent *agent, float reward) {
    agent->reward += reward;
    agent->episode_return += reward;
}

static inline void charge_contact(const Rules *rules, const Actor *actor, Agent *agent) {
    if (agent->contact == NO_CONTACT) return;
    agent->tainted = true;
    if (agent->contact == COLLISION) {
        agent->collisions++;
        earn(agent, rules->reward_collision - (rules->conditioning ? 0.1f * fabsf(actor->speed) : 0));
    } else {
        agent->offroads++;
        earn(agent, rules->reward_offroad);
    }
}

/* A whole number below `count`, from the scene's own SplitMix64 stream. */
static inline int draw(Scene *scene, int count) {
    uint64_t bits = scene->random += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return (int)((bits ^ (bits >> 31)) % (uint64_t)count);
}

/* The lane vertex ahead that best fits the wanted distances. drive-3.0 tries lanes at random. */
static inline void set_new_goal(const World *world, Scene *scene, const Actor *actor, Agent *agent) {
    const Rules *rules = world->rules.at;
    Vertex goal = {actor->x, actor->y, actor->z};
    if (scene->agents > 1) {
        const float *borrowed = world->agents.at[scene->first_agent + (actor->object + 1) % scene->agents].first_goal;
        goal = (Vertex){borrowed[0], borrowed[1], borrowed[2]};
    }
    float best_miss = INFINITY;
    for (int attempt = 0; attempt < scene->roads; attempt++) {
        int lane = rules->version == 2 ? attempt : draw(scene, scene->roads);
        if (lane >= scene->lanes) continue;
        Run run = world->lanes.at[scene->first_lane + lane];
        for (int v = run.first; v < run.first + run.count; v++) {
            Vertex vertex = world->vertices.at[scene->first_vertex + v];
            float dx = vertex.x - actor->x, dy = vertex.y - actor->y, distance = norm(dx, dy);
            float miss = fabsf(distance - clamp(distance, rules->min_goal_distance, rules->max_goal_distance));
            if (dx * actor->cos + dy * actor->sin > 0 && miss < best_miss) goal = vertex, best_miss = miss;
        }
    }
    agent->goal[0] = goal.x, agent->goal[1] = goal.y, agent->goal[2] = goal.z;
    agent->new_goals++;
}

static inline void start_leg(const Actor *actor, Agent *agent, int clock) {
    agent->leg_start[0] = actor->x, agent->leg_start[1] = actor->y, agent->leg_start[2] = actor->z;
    agent->leg_length = 0, agent->leg_clock = clock;
}

static inline bool is_at_goal(const Rules *rules, const Actor *actor, const Agent *agent) {
    float distance = norm(agent->goal[0] - actor->x, agent->goal[1] - actor->y), speed = fabsf(actor->speed);
    if (rules->version == 2) return distance < rules->goal_radius && speed <= rules->max_goal_speed;
    bool slow_enough = rules->max_goal_speed < 0 || (rules->min_goal_speed < speed && speed < rules->max_goal_speed);
    return slow_enough && norm(distance, agent->goal[2] - actor->z) < rules->goal_radius;
}

static inline void check_goal(const World *world, Scene *scene, Actor *actor, Agent *agent) {
    const Rules *rules = world->rules.at;
    if (agent->retired || !is_at_goal(rules, actor, agent)) return;
    agent->arrived = true, agent->speed_at_goal = fabsf(actor->speed);
    if (rules->goal_behavior == RESPAWN && agent->respawns > 0) {
        earn(agent, rules->reward_goal_post_respawn);
        agent->retired = true;
        return;
    }
    agent->goals_reached++;
    if (rules->goal_behavior == NEW_GOAL) {
        earn(agent, rules->reward_goal);
        set_new_goal(world, scene, actor, agent);
        agent->points += !agent->tainted;
        agent->tainted = false;
        start_leg(actor, agent, scene->clock);
        return;
    }
    agent->reward = rules->reward_goal;
    agent->episode_return = rules->reward_goal + (rules->version == 2 ? 0 : agent->episode_return);
    if (rules->goal_behavior == STOP_AT_GOAL) {
        agent->stopped = true;
        set_velocity(actor, 0, 0);
    }
}

/* drive-3.0's tallies and dense terms. The speeds are before and after an infraction stopped the agent. */
static inline void shape_rewards(const Rules *rules, Agent *agent, float moving, float signed_speed) {
    float offset = agent->lane_offset, cos = agent->lane_cos, dt = rules->dt, speed = fabsf(signed_speed);
    float progress = moving > 2.5f ? MAX(cos, 0) : 0;
    int discomfort = (fabsf(agent->a_long) > 3) + (fabsf(agent->a_lat) > 3) + agent->jolted;
    agent->centred_steps += fabsf(offset) < 0.5f;
    agent->discomfort_sum += discomfort;
    agent->progress_sum += progress;
    agent->speed_sum += moving;
    if (agent->contact == NO_CONTACT)
        agent->clean_distance = rules->jerk ? agent->path_length : agent->speed_sum * dt;
    if (!rules->conditioning) return;
    float heading_term = 0.0025f * (1 - 2 * acosf(cos) / PI);
    float against = MIN(cos, 0) + rules->vel_align * MIN(cos * speed, 0);
    earn(agent, rules->lane_align * dt * (against + heading_term));
    float error = fabsf(offset - rules->center_bias);
    float off_centre = (cos > 0.5f ? error : 0) - 0.05f * expf(0.5f - error);
    earn(agent, rules->lane_center * dt * off_centre);
    earn(agent, rules->comfort * (float)discomfort);
    earn(agent, rules->velocity * dt * progress);
    if (speed > 0.01f || norm(agent->a_long, agent->a_lat) > 0.01f) earn(agent, rules->timestep * dt);
    if (signed_speed < -0.01f) earn(agent, rules->reverse * dt);
    if (moving > 22) earn(agent, rules->overspeed);
}

#endif
