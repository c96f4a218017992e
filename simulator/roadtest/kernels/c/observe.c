/* What a policy sees: itself, its partners and the road, in its own frame.
 * drive-3.0 has one more column in each row, for height, which shifts the columns after it. */
#include "geometry.h"

#define PER_SPEED ((float)(1.0 / 100))
#define PER_WIDTH ((float)(1.0 / 15))
#define PER_LENGTH ((float)(1.0 / 30))
#define PER_SEGMENT ((float)(1.0 / 100))
#define PER_GOAL 0.005f
#define PARTNER_ROOM (MOST_PARTNERS + 1) /* the last slot takes whoever falls off the end */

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

/* Fill `chosen`, in actor order or nearest first. Returns how many were in range. */
static int choose_partners(const Rules *rules, const Actor *actors, int count, int index, int *chosen, int z) {
    const Actor *actor = &actors[index];
    float limit = rules->partner_obs_radius * rules->partner_obs_radius, distances[PARTNER_ROOM];
    int found = 0;
    if (actor->unseen && !rules->full) return 0; /* a ghost */
    for (int k = 0; k < count; k++) {
        const Actor *other = &actors[k];
        float dx = other->x - actor->x, dy = other->y - actor->y, dz = other->z - actor->z;
        float squared = z ? dx * dx + dy * dy + dz * dz : dx * dx + dy * dy;
        if (!(squared <= limit) || k == index || other->unseen) continue;
        int slot = MIN(found, rules->partners);
        for (; rules->nearest_partners && slot > 0 && distances[slot - 1] > squared; slot--)
            distances[slot] = distances[slot - 1], chosen[slot] = chosen[slot - 1];
        distances[slot] = squared, chosen[slot] = k;
        found++;
    }
    return found;
}

/* Returns the share of the partners in range that got a row. */
static float observe_partners(const Rules *rules, const Actor *actors, int total, int index, float *out, int z) {
    int chosen[PARTNER_ROOM], found = choose_partners(rules, actors, total, index, chosen, z);
    int count = MIN(found, rules->partners);
    const Actor actor = actors[index];
    float scale = rules->partner_obs_norm, cos = actor.cos, sin = actor.sin;
    for (int k = 0; k < count; k++) {
        const Actor *other = &actors[chosen[k]];
        float dx = other->x - actor.x, dy = other->y - actor.y, speed = other->speed;
        *out++ = (dx * cos + dy * sin) * scale;
        *out++ = (dy * cos - dx * sin) * scale;
        if (z) {
            *out++ = (other->z - actor.z) * scale;
            float ux = other->vx - actor.vx, uy = other->vy - actor.vy;
            speed = copysignf(norm(ux, uy), ux * other->cos + uy * other->sin);
        }
        *out++ = other->width * PER_WIDTH;
        *out++ = other->length * PER_LENGTH;
        *out++ = other->cos * cos + other->sin * sin;
        *out++ = other->sin * cos - other->cos * sin;
        *out++ = speed * PER_SPEED;
    }
    memset(out, 0, sizeof *out * (rules->partners - count) * (7 + z));
    return found ? (float)count / (float)found : 1;
}

/* List the first segments of the spiral around a cell. The list holds until the agent changes cell. */
static void update_view(const World *world, const Scene *scene, Agent *agent, int32_t *view, int z) {
    Cell at = cell_of(scene, world->actors.at[agent->actor].x, world->actors.at[agent->actor].y);
    int cell = at.column >= 0 ? at.row * scene->columns + at.column : -1;
    if (cell == agent->view_cell) return;
    const int32_t *cells = world->cells.at + scene->first_cell;
    int count = 0, total = 0, room = (int)world->views.width, columns = scene->columns, rows = scene->rows;
    for (int64_t k = 0; cell >= 0 && k < world->spiral.n && (count < room || z); k++) {
        int c = at.column + world->spiral.at[2 * k], r = at.row + world->spiral.at[2 * k + 1];
        if (c < 0 || c >= columns || r < 0 || r >= rows) continue;
        int first = cells[r * columns + c], end = cells[r * columns + c + 1];
        total += end - first;
        for (int s = first; s < end && count < room; s++) view[count++] = s;
    }
    agent->view_cell = cell, agent->view_count = count, agent->view_total = total;
}

static void observe_roads(const Segment *segments, const int32_t *view, int count, const Actor *actor,
                          float scale, float *out, int z) {
    float x = actor->x, y = actor->y, cos = actor->cos, sin = actor->sin;
    float far_cos = cos * scale, far_sin = sin * scale;
    for (int k = 0; k < count; k++) {
        const Segment *segment = &segments[view[k]];
        float dx = segment->mid_x - x, dy = segment->mid_y - y, ux = segment->dir_x, uy = segment->dir_y;
        *out++ = dx * far_cos + dy * far_sin;
        *out++ = dy * far_cos - dx * far_sin;
        if (z) *out++ = (segment->mid_z - actor->z) * scale;
        *out++ = segment->half_length * PER_SEGMENT;
        *out++ = 0.001f;
        *out++ = ux * cos + uy * sin;
        *out++ = uy * cos - ux * sin;
        *out++ = (float)(segment->kind - LANE);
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

static void observe_one(const World *world, int index, float *out, int z) {
    const Rules *rules = world->rules.at;
    Agent *agent = &world->agents.at[index];
    const Scene *scene = &world->scenes.at[agent->scene];
    const Actor *actors = world->actors.at + scene->first_actor, *actor = &world->actors.at[agent->actor];
    int32_t *view = world->views.at + index * world->views.width;
    float *partners = out + rules->ego_size, *roads = partners + rules->partners * (7 + z);
    observe_ego(rules, actor, agent, out);
    float share = observe_partners(rules, actors, scene->actors, index - scene->first_agent, partners, z);
    update_view(world, scene, agent, view, z);
    int count = agent->view_count;
    observe_roads(world->segments.at, view, count, actor, rules->road_obs_norm, roads, z);
    memset(roads + count * (7 + z), 0, sizeof *out * (world->views.width - count) * (7 + z));
    if (z && !scene->done && agent->observations <= agent->steps) /* once a step, however often it is asked */
        tally_view(world, agent, view, share);
}

void rt_observe(const World *world, Int32Array agents, Float32Array observations) {
    for (int64_t k = 0; k < agents.n; k++)
        observe_one(world, agents.at[k], observations.at + k * observations.width, world->rules.at->version == 3);
}
