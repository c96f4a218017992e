/* What a policy sees: itself, its partners and the road, in its own frame.
 * drive-3.0 has one more column in each row, for height: `z` is 1 for it, and 0 for drive-2.0. */
#include "neighbours.h"

#define PER_SPEED ((float)(1.0 / 100))
#define PER_WIDTH ((float)(1.0 / 15))
#define PER_LENGTH ((float)(1.0 / 30))
#define PER_SEGMENT ((float)(1.0 / 100))
#define PER_GOAL 0.005f
#define PARTNER_SIZES ((Four){PER_WIDTH, PER_LENGTH, 0, PER_SPEED})
#define ROAD_SIZES ((Four){PER_SEGMENT, 0, 0.001f, 1})

static void observe_ego(const Rules *rules, const Actor *actor, const Agent *agent, float *out) {
    float dx = agent->goal[0] - actor->x, dy = agent->goal[1] - actor->y;
    *out++ = (dx * actor->cos + dy * actor->sin) * PER_GOAL;
    *out++ = (dy * actor->cos - dx * actor->sin) * PER_GOAL;
    if (rules->version == 3) *out++ = (agent->goal[2] - actor->z) * PER_GOAL;
    *out++ = actor->speed * PER_SPEED;
    *out++ = actor->width * PER_WIDTH;
    *out++ = actor->length * PER_LENGTH;
    *out++ = agent->contact != 0;
    if (rules->jerk) {
        *out++ = agent->steering / PI;
        *out++ = agent->a_long / (agent->a_long < 0 ? 15.0f : 4.0f);
        *out++ = agent->a_lat / 4;
    }
    *out++ = agent->respawns > 0;
    if (rules->version == 3) {
        *out++ = MAX(rules->min_goal_speed, 0) * PER_SPEED;
        *out++ = MAX(rules->max_goal_speed, 0) * PER_SPEED;
        *out++ = 0.2f; /* a speed limit of 20 m/s */
        *out++ = clamp(agent->lane_offset / 4, -1, 1);
        *out++ = agent->lane_cos;
        if (rules->conditioning) memcpy(out, rules->observed_coefficients, sizeof rules->observed_coefficients);
    }
}

static inline Four swap_pairs(Four value) { return (Four){value[1], value[0], value[3], value[2]}; }

/* Partner and road rows alike are a position, two sizes, a direction and one more value.
 * `sizes` has the factors of the two sizes, what is added to the second, and the factor of the last value. */
static inline void rows_v2(const void *records, size_t stride, const int32_t *chosen, int count, const Actor *actor,
                           float scale, Four sizes, float *restrict out) {
    float cos = actor->cos, sin = actor->sin;
    Four origin = {-actor->x, -actor->y, 0, 0}, constant = {0, 0, 0, sizes[2]};
    Four straight[2] = {{cos * scale, cos * scale, sizes[0], sizes[1]}, {cos, cos, sizes[3], 0}};
    Four crossed[2] = {{sin * scale, -sin * scale, 0, 0}, {sin, -sin, 0, 0}};
    for (int k = 0; k < count; k++, out += 7) {
        const char *record = (const char *)records + chosen[k] * stride;
        Four low = load_four(record) + origin, high = load_four(record + sizeof low);
        low = low * straight[0] + swap_pairs(low) * crossed[0] + constant;
        high = high * straight[1] + swap_pairs(high) * crossed[1];
        memcpy(out, &low, sizeof low);
        if (k < count - 1)
            memcpy(out + 4, &high, sizeof high); /* the next row overwrites the eighth lane */
        else
            out[4] = high[0], out[5] = high[1], out[6] = high[2];
    }
}

static void partner_rows_v3(const Actor *actors, const int32_t *chosen, int count, Actor actor, float scale,
                            float *restrict out) {
    float cos = actor.cos, sin = actor.sin;
    for (int k = 0; k < count; k++) {
        const Actor *other = &actors[chosen[k]];
        float dx = other->x - actor.x, dy = other->y - actor.y, ux = other->vx - actor.vx, uy = other->vy - actor.vy;
        *out++ = (dx * cos + dy * sin) * scale, *out++ = (dy * cos - dx * sin) * scale;
        *out++ = (other->z - actor.z) * scale;
        *out++ = other->width * PER_WIDTH, *out++ = other->length * PER_LENGTH;
        *out++ = other->cos * cos + other->sin * sin, *out++ = other->sin * cos - other->cos * sin;
        *out++ = copysignf(norm(ux, uy), ux * other->cos + uy * other->sin) * PER_SPEED;
    }
}

static void road_rows_v3(const Segment *segments, const int32_t *view, int count, Actor actor, float scale,
                         float *restrict out) {
    float cos = actor.cos, sin = actor.sin;
    for (int k = 0; k < count; k++) {
        const Segment *segment = &segments[view[k]];
        float dx = segment->mid_x - actor.x, dy = segment->mid_y - actor.y, ux = segment->dir_x, uy = segment->dir_y;
        *out++ = (dx * cos + dy * sin) * scale, *out++ = (dy * cos - dx * sin) * scale;
        *out++ = (segment->mid_z - actor.z) * scale, *out++ = segment->half_length * PER_SEGMENT;
        *out++ = 0.001f, *out++ = ux * cos + uy * sin, *out++ = uy * cos - ux * sin;
        *out++ = segment->kind;
    }
}

/* drive-3.0 reports how much of its surroundings an agent was shown. */
static void tally_view(const World *world, Agent *agent, const int32_t *view, float partner_share) {
    const Actor *actor = &world->actors.at[agent->actor];
    float reach = 0;
    for (int k = 0; k < agent->view_count; k++) {
        const Segment *segment = &world->segments.at[view[k]];
        float dx = segment->mid_x - actor->x, dy = segment->mid_y - actor->y, dz = segment->mid_z - actor->z;
        reach = MAX(reach, dx * dx + dy * dy + dz * dz);
    }
    agent->observations++;
    agent->reach_sum += sqrtf(reach);
    agent->road_coverage_sum += agent->view_total ? (float)agent->view_count / (float)agent->view_total : 1;
    agent->partner_coverage_sum += partner_share;
}

void rt_observe(const World *world, Int32Array agents, Float32Array observations) {
    const Rules *rules = world->rules.at;
    int z = rules->version == 3;
    int32_t chosen[PARTNER_ROOM];
    for (int64_t k = 0; k < agents.n; k++) {
        Agent *agent = &world->agents.at[agents.at[k]];
        const Scene *scene = &world->scenes.at[agent->scene];
        const Actor *actors = world->actors.at + scene->first_actor, *actor = &world->actors.at[agent->actor];
        int32_t *view = world->views.at + agents.at[k] * world->views.width;
        int found = choose_partners(rules, actors, scene->actors, agents.at[k] - scene->first_agent, chosen);
        update_view(world, scene, agent, view);
        int partners = MIN(found, rules->partners), roads = agent->view_count;
        float *out = observations.at + k * observations.width, *partner_rows = out + rules->ego_size;
        float *road_rows = partner_rows + rules->partners * (7 + z);

        observe_ego(rules, actor, agent, out);
        if (z) {
            partner_rows_v3(actors, chosen, partners, *actor, rules->partner_obs_norm, partner_rows);
            road_rows_v3(world->segments.at, view, roads, *actor, rules->road_obs_norm, road_rows);
        } else {
            rows_v2(actors, sizeof(Actor), chosen, partners, actor, rules->partner_obs_norm, PARTNER_SIZES, partner_rows);
            rows_v2(world->segments.at, sizeof(Segment), view, roads, actor, rules->road_obs_norm, ROAD_SIZES, road_rows);
        }
        memset(partner_rows + partners * (7 + z), 0, sizeof *out * (rules->partners - partners) * (7 + z));
        memset(road_rows + roads * (7 + z), 0, sizeof *out * (world->views.width - roads) * (7 + z));
        if (z && !scene->done && agent->observations <= agent->steps) /* once a step, however often asked */
            tally_view(world, agent, view, found ? (float)partners / (float)found : 1);
    }
}
