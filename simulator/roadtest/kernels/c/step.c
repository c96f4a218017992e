/* An episode: its reset, and the phases of a step. */
#include "careful.h"
#include "contact.h"
#include "outcome.h"

#define SMOOTHNESS (-0.0002f)

static void note_pose(Step *moment, const Scene *scene, const Actor *actor, const Agent *agent) {
    moment->step = actor->x == FAR ? -1 : scene->clock;
    moment->x = (double)actor->x + scene->centre[0];
    moment->y = (double)actor->y + scene->centre[1];
    moment->z = (float)(actor->z + scene->centre[2]), moment->heading = actor->heading;
    moment->vx = actor->vx, moment->vy = actor->vy, moment->speed = actor->speed;
    moment->contact = agent->contact, moment->ghost = agent->respawns > 0;
}

void rt_reset(const World *world, Int32Array scenes) {
    const Rules *rules = world->rules.at;
    for (int64_t s = 0; s < scenes.n; s++) {
        Scene *scene = &world->scenes.at[scenes.at[s]];
        Actor *actors = world->actors.at + scene->first_actor;
        Agent *agents = world->agents.at + scene->first_agent;
        Step *moments = world->moments.at + scene->first_agent;
        scene->clock = rules->init_steps, scene->done = false;
        for (int index = 0; index < scene->actors; index++) {
            Actor *actor = &actors[index];
            const Frame *frame = logged(world, scene, index, scene->clock);
            place(actor, frame, true);
            if (index >= scene->agents && !rules->as_recorded) set_velocity(actor, 0, 0);
            if (rules->as_recorded && !frame->valid) actor->x = actor->y = FAR;
            actor->unseen = actor->untouchable = false, actor->motion = actor->start_motion;
            actor->cursor = (int16_t)scene->clock, actor->arc = frame->arc;
            actor->left_log = actor->motion == FROZEN ? scene->clock : -1;
        }
        for (int index = 0; index < scene->agents; index++) {
            Agent *agent = &agents[index];
            agent->lane = scene->start_lane;
            memcpy(agent->goal, agent->first_goal, sizeof agent->goal);
            start_leg(&actors[index], agent, 0);
            note_pose(&moments[index], scene, &actors[index], agent);
        }
        for (int index = 0; index < scene->agents; index++) {
            suffer_contact(world, scene, index, find_contact(world, scene, index));
            moments[index].contact = agents[index].contact;
            moments[index].reward = 0, moments[index].at_goal = false;
        }
    }
}

static void move_agent(const World *world, const Scene *scene, int index, Float32Array controls) {
    const Rules *rules = world->rules.at;
    const float *control = controls.at + 2 * (scene->first_agent + index);
    Agent *agent = &world->agents.at[scene->first_agent + index];
    Actor *actor = &world->actors.at[agent->actor];
    agent->reward = 0, agent->arrived = false;
    if (agent->finished) return;
    agent->steps++;
    if (agent->stopped || agent->removed) return;
    float vx = actor->vx, vy = actor->vy;
    if (actor->motion == BY_LOG)
        replay(world, scene, index, true);
    else if (actor->motion == BY_IDM)
        follow_path(world, scene, index);
    else if (actor->motion == CAREFULLY)
        drive_carefully(world, scene, index);
    else if (rules->jerk)
        move_jerk(actor, agent, rules, control[0], control[1]);
    else
        move_classic(actor, control[0], control[1], rules->dt);
    if (!rules->jerk) earn(agent, SMOOTHNESS * (norm(actor->vx - vx, actor->vy - vy) / rules->dt));
    if (rules->version == 3 && actor->motion == BY_ACTIONS)
        follow_height(world->cells.at, world->segments.at, scene, actor);
}

static void judge(const World *world, Scene *scene, int index) {
    const Rules *rules = world->rules.at;
    Agent *agent = &world->agents.at[scene->first_agent + index];
    Actor *actor = &world->actors.at[agent->actor];
    Step *moment = &world->moments.at[scene->first_agent + index];
    if (agent->finished || (rules->version == 3 && agent->stopped)) {
        agent->contact = NO_CONTACT;
        note_pose(moment, scene, actor, agent);
    } else {
        int other = find_contact(world, scene, index);
        note_pose(moment, scene, actor, agent);
        suffer_contact(world, scene, index, other);
        if (other >= 0 && agent->collisions == 0)
            agent->first_hit = world->actors.at[scene->first_actor + other].object;
        float speed = actor->speed;
        charge_contact(rules, actor, agent);
        check_goal(world, scene, actor, agent);
        if (rules->version == 3) shape_rewards(rules, agent, fabsf(moment->speed), speed);
    }
    moment->reward = agent->reward, moment->at_goal = agent->arrived;
}

static void after_arrival(const World *world, const Scene *scene, int index) {
    const Rules *rules = world->rules.at;
    Agent *agent = &world->agents.at[scene->first_agent + index];
    Actor *actor = &world->actors.at[agent->actor];
    if (rules->goal_behavior == LEAVE) {
        agent->finished = actor->unseen = actor->untouchable = true;
    } else if (rules->goal_behavior == RESPAWN) {
        place(actor, logged(world, scene, index, 0), true);
        agent->a_long = agent->a_lat = agent->steering = 0;
        agent->jolted = agent->stopped = agent->removed = agent->tainted = false;
        agent->respawns++;
        actor->unseen = rules->version == 2, actor->untouchable = true;
        actor->cursor = 0, actor->arc = 0;
    }
}

static bool is_over(const World *world, const Scene *scene) {
    const Rules *rules = world->rules.at;
    int finished = 0, respawned = 0, stopped = 0;
    for (int index = 0; index < scene->agents; index++) {
        const Agent *agent = &world->agents.at[scene->first_agent + index];
        finished += agent->finished;
        respawned += agent->respawns > 0;
        stopped += agent->stopped;
    }
    float threshold = rules->stopped_reset_threshold;
    return scene->clock >= scene->last_step || finished == scene->agents ||
           (rules->termination_mode == 1 && respawned == scene->agents) ||
           (0 < threshold && threshold <= (float)stopped / (float)scene->agents);
}

void rt_step(const World *world, Int32Array scenes, Float32Array controls) {
    const Rules *rules = world->rules.at;
    for (int64_t s = 0; s < scenes.n; s++) {
        Scene *scene = &world->scenes.at[scenes.at[s]];
        if (rules->uses_idm) plan_speeds(world, scene);
        for (int index = 0; index < scene->agents; index++)
            if (world->actors.at[scene->first_actor + index].motion == CAREFULLY) plan_carefully(world, scene, index);
        scene->clock++;
        for (int index = scene->agents; index < scene->actors; index++) {
            int motion = world->actors.at[scene->first_actor + index].motion;
            if (motion == BY_LOG)
                replay(world, scene, index, rules->replay_velocity);
            else if (motion == BY_IDM)
                follow_path(world, scene, index);
        }
        for (int index = 0; index < scene->agents; index++) move_agent(world, scene, index, controls);
        for (int index = 0; index < scene->agents; index++) judge(world, scene, index);
        for (int index = 0; index < scene->agents; index++)
            if (world->agents.at[scene->first_agent + index].arrived) after_arrival(world, scene, index);
        scene->done = is_over(world, scene);
    }
}
