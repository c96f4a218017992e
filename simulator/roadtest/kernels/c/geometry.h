/* Boxes, segments and the grid. */
#ifndef ROADTEST_GEOMETRY_H
#define ROADTEST_GEOMETRY_H
#include "world_layout.h"

#define PI 3.14159265358979f
#define OF_LANE 0.0f /* a segment's kind */
#define OF_EDGE ((float)(EDGE - LANE))
#define MOST_SEGMENTS 750 /* drive-2.0 examines no more than these around an agent */
#define LANE_RANGE 4.0f

typedef struct { float x, y; } Pair;
typedef struct { int column, row; } Cell;
typedef struct { int first, end; } Span;

/* One correction only, as in PufferDrive. */
static inline float wrap(float angle) {
    if (angle > PI) return angle - (PI + PI);
    return angle < -PI ? angle + (PI + PI) : angle;
}

static inline float clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

static inline float norm(float x, float y) { return sqrtf(x * x + y * y); }

static inline void turn_to(Actor *actor, float heading) {
    actor->heading = heading;
    actor->cos = cosf(heading);
    actor->sin = sinf(heading);
}

static inline void set_velocity(Actor *actor, float vx, float vy) {
    actor->vx = vx;
    actor->vy = vy;
    actor->speed = copysignf(norm(vx, vy), vx * actor->cos + vy * actor->sin);
}

/* Column and row, truncated towards zero; or (-1, -1) outside the grid. */
static inline Cell cell_of(const Scene *scene, float x, float y) {
    float column = (x - scene->x_min) / CELL_METRES, row = (y - scene->y_min) / CELL_METRES;
    bool inside = -1 < column && column < (float)scene->columns && -1 < row && row < (float)scene->rows;
    return scene->columns > 0 && x != FAR && inside ? (Cell){(int)column, (int)row} : (Cell){-1, -1};
}

/* The run of segments in one row of cells, from `reach` columns to the left to as many to the right. */
static inline Span strip(const int32_t *cells, const Scene *scene, int column, int row, int reach) {
    if (row < 0 || row >= scene->rows) return (Span){0, 0};
    const int32_t *start = cells + scene->first_cell + row * scene->columns;
    return (Span){start[MAX(column - reach, 0)], start[MIN(column + reach + 1, scene->columns)]};
}

/* The vector to a point from the nearest point of a segment. */
static inline Pair offset_from(float x, float y, float x0, float y0, float x1, float y1) {
    float ex = x1 - x0, ey = y1 - y0, span = ex * ex + ey * ey;
    float along = span > 0 ? clamp(((x - x0) * ex + (y - y0) * ey) / span, 0, 1) : 0;
    return (Pair){x - (x0 + along * ex), y - (y0 + along * ey)};
}

static inline float direction_at(const Vertex *start) {
    return atan2f(start[1].y - start[0].y, start[1].x - start[0].x);
}

static inline Pair corner(const Actor *actor, int index) {
    float forward = actor->length * ((index & 2) == 0 ? 0.5f : -0.5f);
    float left = actor->width * (((index + 1) & 2) == 0 ? 0.5f : -0.5f);
    return (Pair){actor->x + (forward * actor->cos - left * actor->sin),
                  actor->y + (forward * actor->sin + left * actor->cos)};
}

static inline bool apart(float a0, float a1, float b0, float b1) {
    return MAX(a0, a1) < MIN(b0, b1) || MIN(a0, a1) > MAX(b0, b1);
}

/* Whether a side of the actor's box crosses the segment. */
static inline bool box_crosses(const Actor *actor, const Segment *edge) {
    float ex = edge->x1 - edge->x0, ey = edge->y1 - edge->y0;
    /* Most edges run beside the car. The centimetre keeps rounding out of this shortcut. */
    float extent = fabsf(ex * actor->sin - ey * actor->cos) * actor->length;
    extent += fabsf(ex * actor->cos + ey * actor->sin) * actor->width;
    float side = fabsf(ex * (actor->y - edge->y0) - ey * (actor->x - edge->x0));
    if (side > 0.5f * extent + 0.02f * edge->half_length) return false;
    for (int index = 0; index < 4; index++) {
        Pair p = corner(actor, index), q = corner(actor, index + 1);
        if (apart(p.x, q.x, edge->x0, edge->x1) || apart(p.y, q.y, edge->y0, edge->y1)) continue;
        float dx = q.x - p.x, dy = q.y - p.y, ox = p.x - edge->x0, oy = p.y - edge->y0;
        float cross = dx * ey - dy * ex;
        if (cross == 0) continue;
        float on_edge = (dx * oy - dy * ox) / cross, on_side = (ex * oy - ey * ox) / cross;
        if (0 <= on_edge && on_edge <= 1 && 0 <= on_side && on_side <= 1) return true;
    }
    return false;
}

/* Whether one of a's two axes strictly separates the boxes. */
static inline bool separates(const Actor *a, const Actor *b) {
    float dx = b->x - a->x, dy = b->y - a->y;
    float cos = fabsf(a->cos * b->cos + a->sin * b->sin), sin = fabsf(a->cos * b->sin - a->sin * b->cos);
    if (fabsf(dx * a->cos + dy * a->sin) > 0.5f * (a->length + b->length * cos + b->width * sin)) return true;
    return fabsf(dy * a->cos - dx * a->sin) > 0.5f * (a->width + b->length * sin + b->width * cos);
}

static inline bool boxes_overlap(const Actor *a, const Actor *b) {
    return !(separates(a, b) || separates(b, a));
}

#endif
