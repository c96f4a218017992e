/* drive-2.0's lane alignment. No policy observes it, so it is worked out only when it is reported. */
#include "geometry.h"

/* Past a whole turn this goes negative and forgives anything, as in PufferDrive. */
static float fold(float angle) { return angle > PI ? PI + PI - angle : angle; }

/* Among the lane segments that come before any edge which the actor crosses; or NULL. */
static const Segment *cheapest_lane(const World *world, const Scene *scene, const Actor *actor) {
    Cell cell = cell_of(scene, actor->x, actor->y);
    if (cell.column < 0) return NULL;
    const Segment *best = NULL;
    float best_cost = INFINITY;
    int budget = MOST_SEGMENTS;
    for (int r = cell.row - 2; r <= cell.row + 2; r++) {
        Span span = strip(world->cells.at, scene, cell.column, r, 2);
        span.end = MIN(span.end, span.first + budget);
        budget -= span.end - span.first;
        for (int s = span.first; s < span.end; s++) {
            const Segment *segment = &world->segments.at[s];
            if (segment->kind == OF_EDGE && box_crosses(actor, segment)) return best;
            if (segment->kind != OF_LANE) continue;
            Pair d = offset_from(actor->x, actor->y, segment->x0, segment->y0, segment->x1, segment->y1);
            float direction = atan2f(segment->y1 - segment->y0, segment->x1 - segment->x0), cost = norm(d.x, d.y);
            if (fold(fabsf(direction - actor->heading)) > PI / 6) cost += 3;
            if (cost < best_cost && cost <= LANE_RANGE) best = segment, best_cost = cost;
        }
    }
    return best;
}

void rt_align(const World *world, ActorArray judged, Int32Array aligned) {
    for (int64_t index = 0; index < judged.n; index++) {
        const Scene *scene = &world->scenes.at[world->agents.at[index].scene];
        Actor *actor = &judged.at[index];
        turn_to(actor, actor->heading);
        const Segment *best = cheapest_lane(world, scene, actor);
        aligned.at[index] = false;
        if (!best) continue;
        const Vertex *start = &world->vertices.at[scene->first_vertex + best->vertex];
        float direction = direction_at(start);
        if (best->vertex > world->lanes.at[scene->first_lane + best->lane].first)
            direction = (direction + direction_at(start - 1)) / 2;
        aligned.at[index] = fold(fabsf(actor->heading - direction)) < PI / 12;
    }
}
