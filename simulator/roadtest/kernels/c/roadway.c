/* Where a box is among the lanes and edges. */
#include "judging_layout.h"

#define LEVEL_SLACK 2.0      /* metres of height that a slope or a thinned line can explain */
#define LEVEL_STRETCH 3.0    /* beyond that, height counts this many times in a distance */
#define SHORTLIST_METRES 8.0 /* the pieces near a subject are listed again when it has moved this far */
#define LONGEST_RUN 32       /* pieces */
#define VOTERS 24
#define VOTER_RANGE 8.0
#define ALIGNED_COS 0.8660254  /* 30 degrees */
#define PARALLEL_COS 0.9848078 /* 10 degrees */
/* A lane's speed limit holds within this, and 45 degrees. */
#define LIMIT_RANGE 2.0
#define LIMIT_COS 0.7071068
/* What a change of lanes looks like. */
#define LEAST_JUMP 2.5
#define MOST_JUMP 4.5
#define JUMP_SPEED 2.0

typedef struct {
    Piece *at;
    int64_t n;
} Pieces;

/* Fill `pieces` with the roads of one kind. */
static Pieces cut(RoadArray roads, const double *points, Float32Array speed_limits, int32_t kind, Piece *pieces) {
    int64_t count = 0;
    bool flat = true;
    for (const Road *road = roads.at; road < roads.at + roads.n; road++) {
        if (road->kind != kind) continue;
        float speed_limit = speed_limits.n ? speed_limits.at[road - roads.at] : 0;
        int64_t run = count;
        for (int64_t p = road->first; p < road->first + road->count - 1; p++) {
            const double *point = points + 3 * p;
            double x = point[0], y = point[1], z = point[2];
            double dx = point[3] - x, dy = point[4] - y, dz = point[5] - z, length = sqrt(dx * dx + dy * dy);
            if (length > 0) {
                double scale = 1 / length;
                if (count - run == LONGEST_RUN) run = count;
                pieces[count++] = (Piece){x, y, z, dx * scale, dy * scale, length, dz * scale, 0, 0, speed_limit};
                pieces[run].run_length = (float)(pieces[run].run_length + length), pieces[run].run_count++;
                flat = flat && z == 0 && dz == 0;
            }
        }
    }
    /* A map without heights is on everyone's level. */
    for (int64_t index = 0; flat && index < count; index++) pieces[index].z = NAN;
    return (Pieces){pieces, count};
}

static inline double left_of(const Piece *piece, double x, double y) {
    return (y - piece->y) * piece->cos - (x - piece->x) * piece->sin;
}

static inline double along_of(const Piece *piece, double x, double y) {
    return (x - piece->x) * piece->cos + (y - piece->y) * piece->sin;
}

/* The squared distance, made longer if the piece is on another level. */
static inline double remoteness_of(const Piece *piece, double x, double y, double z) {
    double left = left_of(piece, x, y), along = along_of(piece, x, y);
    double within = MIN(MAX(along, 0.0), piece->length);
    double rise = fabs(piece->z + within * piece->slope - z) - LEVEL_SLACK;
    rise = rise > 0 ? LEVEL_STRETCH * rise : 0;
    /* Two pieces tie at the vertex that they share. The one seen more side-on tells the side rightly. */
    return 0.999999 * left * left + (along - within) * (along - within) + rise * rise;
}

static const Piece *nearest(Pieces pieces, double x, double y, double z, double *remoteness) {
    int64_t best = 0;
    double least = INFINITY;
    for (int64_t index = 0; index < pieces.n; index++) {
        double remote = remoteness_of(pieces.at + index, x, y, z);
        if (remote < least) best = index, least = remote;
    }
    *remoteness = least;
    return pieces.at + best;
}

static Pieces shortlist(Pieces pieces, double x, double y, double z, double reach, Piece *near) {
    int64_t count = 0;
    for (const Piece *run = pieces.at; run < pieces.at + pieces.n; run += run->run_count) {
        double dx = run->x - x, dy = run->y - y, bound = 1.001 * (reach + run->run_length); /* room for rounding */
        if (dx * dx + dy * dy <= bound * bound)
            for (const Piece *piece = run; piece < run + run->run_count; piece++)
                if (remoteness_of(piece, x, y, z) <= reach * reach) near[count++] = *piece;
    }
    return (Pieces){near, count};
}

static bool has_left(const Pose *pose, const Pose *anchor) {
    double dx = pose->x - anchor->x, dy = pose->y - anchor->y;
    bool moved = dx * dx + dy * dy > SHORTLIST_METRES * SHORTLIST_METRES;
    return moved || !isnan(pose->ground) != !isnan(anchor->ground);
}

static inline bool touches(const Piece *piece, const Pose *pose, double half_length, double half_width) {
    double cos = fabs(piece->cos * pose->cos + piece->sin * pose->sin);
    double sin = fabs(piece->cos * pose->sin - piece->sin * pose->cos);
    if (fabs(left_of(piece, pose->x, pose->y)) > half_length * sin + half_width * cos) return false;
    double half = 0.5 * piece->length;
    double dx = piece->x + half * piece->cos - pose->x, dy = piece->y + half * piece->sin - pose->y;
    if (fabs(dx * pose->cos + dy * pose->sin) > half_length + half * cos) return false;
    if (fabs(dy * pose->cos - dx * pose->sin) > half_width + half * sin) return false;
    return !(fabs(piece->z + along_of(piece, pose->x, pose->y) * piece->slope - pose->ground) > OTHER_LEVEL);
}

static bool corner_outside(Pieces edges, const Pose *pose, double length, double width, double tolerance) {
    for (int corner = 0; corner < 4; corner++) {
        double forward = length * ((corner & 1) - 0.5), left = width * ((corner >> 1) - 0.5), least;
        double x = pose->x + forward * pose->cos - left * pose->sin;
        double y = pose->y + forward * pose->sin + left * pose->cos;
        const Piece *edge = nearest(edges, x, y, pose->ground, &least);
        if (left_of(edge, x, y) < 0 && remoteness_of(edge, x, y, NAN) > tolerance * tolerance) return true;
    }
    return false;
}

static void read_edges(Pose *poses, int64_t rows, double length, double width, Pieces edges, Piece *scratch,
                       double tolerance) {
    const Pose *anchor = poses;
    Pieces near = {scratch, 0};
    double diagonal = sqrt(length * length + width * width), least;
    double inner_length = MAX(0.5 * length - tolerance, 0.0), inner_width = MAX(0.5 * width - tolerance, 0.0);
    for (Pose *pose = poses; pose < poses + rows; pose++) {
        if (near.n == 0 || has_left(pose, anchor)) {
            /* Any edge bounds the distance to the nearest; the last shortlist gives a tight bound cheaply. */
            nearest(near.n ? near : edges, pose->x, pose->y, pose->ground, &least);
            double reach = sqrt(least) + 2 * SHORTLIST_METRES + diagonal;
            anchor = pose, near = shortlist(edges, pose->x, pose->y, pose->ground, reach, scratch);
            if (near.n == 0) continue;
        }
        const Piece *best = nearest(near, pose->x, pose->y, pose->ground, &least);
        pose->centre_outside = left_of(best, pose->x, pose->y) < 0;
        bool touched = false;
        for (int64_t index = 0; least < diagonal * diagonal && index < near.n; index++)
            if (touches(near.at + index, pose, 0.5 * length, 0.5 * width)) {
                touched = true;
                pose->crosses_edge |= touches(near.at + index, pose, inner_length, inner_width);
            }
        /* A box inside a lane and clear of every edge is on the road, whichever way a stray edge points. */
        if (touched || (pose->centre_outside && pose->straddling))
            pose->corner_outside = corner_outside(near, pose, length, width, tolerance);
    }
}

static void read_lanes(Pose *poses, int64_t rows, double length, double width, Pieces lanes, Piece *scratch,
                       double half_lane) {
    const Pose *anchor = poses;
    Pieces near = {scratch, 0};
    double reach = MAX(half_lane, MOST_JUMP);
    for (int64_t row = 0; row < rows; row++) {
        Pose *pose = poses + row, *before = poses + MAX(row - 1, 0);
        if (row == 0 || has_left(pose, anchor))
            anchor = pose, near = shortlist(lanes, pose->x, pose->y, pose->ground, reach + SHORTLIST_METRES, scratch);
        bool in_own = false, in_oncoming = false;
        double least = MOST_JUMP * MOST_JUMP;
        for (const Piece *lane = near.at; lane < near.at + near.n; lane++) {
            double remoteness = remoteness_of(lane, pose->x, pose->y, pose->ground);
            if (remoteness > reach * reach) continue;
            double cos = lane->cos * pose->cos + lane->sin * pose->sin;
            double sin = lane->cos * pose->sin - lane->sin * pose->cos;
            if (sqrt(remoteness) + 0.5 * (length * fabs(sin) + width * fabs(cos)) <= half_lane)
                in_own |= cos > 0, in_oncoming |= cos <= 0;
            if (lane->speed_limit > pose->speed_limit && cos >= LIMIT_COS && remoteness <= LIMIT_RANGE * LIMIT_RANGE)
                pose->speed_limit = lane->speed_limit;
            if (cos > ALIGNED_COS && remoteness < least) {
                least = remoteness, pose->lane_offset = left_of(lane, pose->x, pose->y);
                pose->lane_cos = lane->cos, pose->lane_sin = lane->sin;
            }
        }
        pose->straddling = !(in_own || in_oncoming), pose->wrong_way = in_oncoming && !in_own;
        double jump = pose->lane_offset - before->lane_offset;
        bool flipped = LEAST_JUMP <= fabs(jump) && fabs(jump) <= MOST_JUMP &&
                       pose->lane_offset * before->lane_offset < 0;
        double cos = pose->lane_cos * before->lane_cos + pose->lane_sin * before->lane_sin;
        if (flipped && cos > PARALLEL_COS && fabs(pose->speed) > JUMP_SPEED) pose->lane_jump = jump;
    }
}

/* Evenly spread pieces of edge vote, by the side that their nearest lane is on. */
static bool have_lanes_on_left(Pieces edges, Pieces lanes, Piece *scratch) {
    int64_t voters = lanes.n ? MIN(edges.n, VOTERS) : 0, left = 0, right = 0;
    for (int64_t voter = 0; voter < voters; voter++) {
        const Piece *edge = edges.at + voter * edges.n / voters;
        double half = 0.5 * edge->length, x = edge->x + half * edge->cos, y = edge->y + half * edge->sin;
        double z = edge->z + half * edge->slope, least;
        const Piece *lane = nearest(shortlist(lanes, x, y, z, VOTER_RANGE, scratch), x, y, z, &least);
        if (least < VOTER_RANGE * VOTER_RANGE) {
            double along = along_of(lane, x, y);
            along = MIN(MAX(along, 0.0), lane->length);
            bool on_left = left_of(edge, lane->x + along * lane->cos, lane->y + along * lane->sin) > 0;
            left += on_left, right += !on_left;
        }
    }
    return left > 3 * right;
}

int64_t rt_read_road(SubjectArray subjects, Int32Array chosen, PoseArray poses, BodyArray bodies,
                     RoadArray roads, Float64Array points, Float32Array speed_limits, LimitsArray limits,
                     PieceArray scratch) {
    Pieces edges = cut(roads, points.at, speed_limits, EDGE, scratch.at);
    Pieces lanes = cut(roads, points.at, speed_limits, LANE, edges.at + edges.n);
    Piece *spare = lanes.at + lanes.n;
    for (int64_t index = 0; index < chosen.n; index++) {
        const Subject *subject = subjects.at + chosen.at[index];
        const Body *body = bodies.at + subject->agent;
        Pose *own = poses.at + subject->first;
        double length = MAX((double)body->length, LEAST_SIZE), width = MAX((double)body->width, LEAST_SIZE);
        for (Pose *pose = own; pose < own + subject->count; pose++) {
            pose->lane_offset = NAN, pose->lane_cos = pose->lane_sin = pose->lane_jump = 0;
            pose->centre_outside = pose->corner_outside = pose->crosses_edge = 0, pose->speed_limit = 0;
        }
        read_lanes(own, subject->count, length, width, lanes, spare, limits.at->lane_half_width);
        read_edges(own, subject->count, length, width, edges, spare, limits.at->offroad_tolerance);
    }
    if (edges.n == 0) return NO_EDGES;
    return have_lanes_on_left(edges, lanes, spare) ? DIRECTED_EDGES : UNDIRECTED_EDGES;
}
