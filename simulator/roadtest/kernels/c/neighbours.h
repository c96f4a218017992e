/* Which partners and road segments get a row in an observation.
 * Branches that depend on the data cost more here than the arithmetic, so the loops avoid them. */
#ifndef ROADTEST_NEIGHBOURS_H
#define ROADTEST_NEIGHBOURS_H
#include "geometry.h"

#define LANES 8
#define MOST_CANDIDATES (MOST_PARTNERS + 32) /* when this many are in range, all but the nearest are dropped */
#define PARTNER_ROOM (MOST_CANDIDATES + LANES)
#define CELL_BATCH 32

/* Nearest first, by counting how many are nearer than each. Equals keep their order. */
static inline void sort(int32_t *chosen, float *distances, int count) {
    int32_t ranks[PARTNER_ROOM], order[PARTNER_ROOM];
    float sorted_distances[PARTNER_ROOM];
    for (int k = 0; k < count; k++) ranks[k] = 0, order[k] = -1;
    for (int other = 0; other < count; other++)
        for (int k = 0; k < count; k++) ranks[k] += distances[other] < distances[k];
    for (int k = 0; k < count; k++) {
        int slot = ranks[k];
        while (order[slot] >= 0) slot++;
        order[slot] = chosen[k], sorted_distances[slot] = distances[k];
    }
    for (int k = 0; k < count; k++) chosen[k] = order[k], distances[k] = sorted_distances[k];
}

/* Fill `chosen`, in actor order or nearest first. Returns how many were in range. */
static inline int choose_partners(const Rules *rules, const Actor *actors, int total, int index, int32_t *chosen) {
    const Actor *actor = &actors[index];
    if (actor->unseen && !rules->as_recorded) return 0; /* a ghost */
    float x = actor->x, y = actor->y, z = actor->z, use_z = rules->version == 3;
    float limit = rules->partner_obs_radius * rules->partner_obs_radius, distances[PARTNER_ROOM];
    int count = 0, dropped = 0;
    for (int k = 0; k < total; k++) {
        const Actor *other = &actors[k];
        float dx = other->x - x, dy = other->y - y, dz = (other->z - z) * use_z;
        float squared = dx * dx + dy * dy + dz * dz;
        chosen[count] = k, distances[count] = squared;
        count += (squared <= limit) & (k != index) & !other->unseen;
        if (count == MOST_CANDIDATES) {
            sort(chosen, distances, count);
            dropped += count - rules->partners, count = rules->partners;
        }
    }
    if (rules->nearest_partners) sort(chosen, distances, count);
    return count + dropped;
}

/* List the first segments of the spiral around a cell. The list holds until the agent changes cell. */
static inline void update_view(const World *world, const Scene *scene, Agent *agent, int32_t *view) {
    Cell at = cell_of(scene, world->actors.at[agent->actor].x, world->actors.at[agent->actor].y);
    int cell = at.column >= 0 ? at.row * scene->columns + at.column : -1;
    if (cell == agent->view_cell) return;
    const int32_t *spiral = world->spiral.at, *cells = world->cells.at + scene->first_cell;
    int columns = scene->columns, rows = scene->rows, firsts[CELL_BATCH], sizes[CELL_BATCH];
    int total = 0, room = (int)world->views.width, length = cell >= 0 ? (int)world->spiral.n : 0;
    for (int start = 0; start < length; start += CELL_BATCH) {
        int filled = 0;
        for (int k = start; k < MIN(start + CELL_BATCH, length); k++) {
            int c = at.column + spiral[2 * k], r = at.row + spiral[2 * k + 1];
            if (c < 0 || c >= columns || r < 0 || r >= rows) continue;
            int first = cells[r * columns + c], end = cells[r * columns + c + 1];
            firsts[filled] = first, sizes[filled] = end - first;
            filled += end > first;
        }
        for (int k = 0; k < filled; k++) {
            if (sizes[k] <= LANES && total + LANES <= room) /* the next cell overwrites what is too much */
                for (int s = 0; s < LANES; s++) view[total + s] = firsts[k] + s;
            else
                for (int s = 0; s < MIN(sizes[k], room - total); s++) view[total + s] = firsts[k] + s;
            total += sizes[k];
        }
        if (total >= room && world->rules.at->version == 2) break; /* drive-3.0 reports how many it missed */
    }
    agent->view_cell = cell, agent->view_count = MIN(total, room), agent->view_total = total;
}

#endif
