/* What passes between a subject and each other road user. */
#include "box_pairs.h"
#include "judging_layout.h"

#define SHRUNK 0.7
#define REAR_AXLE 0.8   /* half-lengths behind the centre */
#define TTC_SPEED 0.005 /* a slower subject has no time to collision */
#define PARKED_SPEED 0.5
#define PARKED_METRES 1.0
#define PASSING_SPEED 1.0
#define LEADER_COS 0.2588190   /* 75 degrees */
#define PARALLEL_COS 0.9848078 /* 10 degrees */
#define SLIGHT_OVERLAP 0.5     /* metres */

typedef struct {
    const Pose *hit; /* where the subject hit the other, or null */
    int32_t kind;    /* and how */
    bool level;      /* it drew level with the other */
} Meeting;

/* A road user, and its state at each frame. */
typedef struct {
    const Body *body;
    const State *path;
    int64_t frames;
} Other;

static inline double half(double size) { return 0.5 * MAX(size, LEAST_SIZE); }

static inline double radius(const Body *body) {
    return sqrt(half(body->length) * half(body->length) + half(body->width) * half(body->width));
}

static inline bool is_vru(const Body *body) { return body->kind == PEDESTRIAN || body->kind == CYCLIST; }

static inline bool is_there(const Other *other, const Pose *pose) {
    if (pose->step < 0 || pose->step >= other->frames || other->path[pose->step].valid == 0) return false;
    return !(fabs(other->path[pose->step].z - half(other->body->height) - pose->ground) > OTHER_LEVEL);
}

static inline Vector in_frame(const Pose *pose, double x, double y) {
    return (Vector){x * pose->cos + y * pose->sin, y * pose->cos - x * pose->sin};
}

static inline Vector place_of(const Pose *pose, const Other *other) {
    return in_frame(pose, other->path[pose->step].x - pose->x, other->path[pose->step].y - pose->y);
}

static inline Pair pair_of(const Pose *pose, const Body *body, const Other *other) {
    Vector at = place_of(pose, other);
    double turn = other->path[pose->step].heading - pose->heading;
    return (Pair){at.x, at.y, cos(turn), sin(turn),
                  half(body->length), half(body->width), half(other->body->length), half(other->body->width)};
}

static inline double speed_of(const Other *other, int32_t step) {
    double vx = other->path[step].vx, vy = other->path[step].vy;
    return sqrt(vx * vx + vy * vy);
}

static inline double bearing_cos(double x, double y, double half_length) {
    x += REAR_AXLE * half_length;
    return x != 0 || y != 0 ? x / sqrt(x * x + y * y) : 1;
}

static bool is_parked(const Other *log) {
    for (int32_t step = 0, first = -1; step < log->frames; step++) {
        if (log->path[step].valid == 0) continue;
        first = first < 0 ? step : first;
        double dx = log->path[step].x - log->path[first].x, dy = log->path[step].y - log->path[first].y;
        if (speed_of(log, step) > PARKED_SPEED || dx * dx + dy * dy >= PARKED_METRES * PARKED_METRES)
            return false;
    }
    return true;
}

static int32_t collision_type(const Pose *pose, Pair pair, const Other *other, const Limits *limits) {
    if (fabs(pose->speed) <= limits->stopped_speed) return STOPPED_EGO;
    if (speed_of(other, pose->step) <= limits->stopped_speed) return STOPPED_OTHER;
    Vector velocity = in_frame(pose, other->path[pose->step].vx, other->path[pose->step].vy);
    if (front_jumped_over(pair, velocity.x - pose->speed, velocity.y)) return FRONT;
    if (bearing_cos(pair.x, pair.y, pair.half_length) < limits->behind_cos) return REAR;
    return front_touches(pair) ? FRONT : SIDE;
}

static inline bool is_at_fault(const Pose *pose, int32_t kind) {
    return kind == STOPPED_OTHER || kind == FRONT || (kind == SIDE && pose->straddling);
}

static void collide(Subject *subject, Pose *pose, const Other *other, int32_t index, int32_t kind) {
    if (subject->collision_step < 0 || pose->step < subject->collision_step)
        subject->collision_step = pose->step, subject->collided_with = index, subject->collision_type = kind;
    if (kind == ARTEFACT) {
        subject->artefact = 1;
        return;
    }
    if (is_at_fault(pose, kind)) {
        pose->ttc = 0;
        if (subject->at_fault_step < 0 || pose->step < subject->at_fault_step)
            subject->at_fault_step = pose->step;
    } else {
        subject->not_at_fault = 1;
    }
    subject->vru_collision |= is_vru(other->body);
    double dx = other->path[pose->step].vx - pose->vx, dy = other->path[pose->step].vy - pose->vy;
    double severity = 0.5 * sqrt(dx * dx + dy * dy);
    if (!(severity <= subject->severity)) subject->severity = severity;
}

/* Time to collision, in whole frames. */
static inline void foresee(Pose *pose, const Body *body, const Other *other, double radii,
                           const Limits *limits) {
    Vector at = place_of(pose, other);
    Vector velocity = in_frame(pose, other->path[pose->step].vx, other->path[pose->step].vy);
    velocity.x -= pose->speed;
    double horizon = MIN(limits->ttc_horizon, pose->ttc);
    Vector far = {at.x + velocity.x * horizon, at.y + velocity.y * horizon};
    if (MIN(at.x, far.x) > radii || MAX(at.x, far.x) < -radii) return;
    if (MIN(at.y, far.y) > radii || MAX(at.y, far.y) < -radii) return;
    double widest = pose->straddling ? limits->behind_cos : limits->ahead_cos;
    if (bearing_cos(at.x, at.y, half(body->length)) < widest) return;
    Times times = overlap_times(pair_of(pose, body, other), velocity.x, velocity.y);
    double frames = ceil(10 * times.start - 1e-4); /* a hair's breadth of rounding does not cost a frame */
    double time = MAX(frames, 1.0) / 10;
    if (time <= times.end && time < horizon) pose->ttc = time;
}

static void try_as_leader(Pose *pose, Pair pair, const Other *other, bool parked, const Limits *limits) {
    Vector extent = other_extent(pair);
    double gap = pair.x - extent.x - pair.half_length, shared = pair.half_width + extent.y - fabs(pair.y);
    if (!(0 < gap && gap < MIN(pose->leader_gap, limits->leader_range) && shared > 0)) return;
    /* In a street lined with parked cars, any slight turn points at one. */
    bool squarely = fabs(pair.y) < pair.half_width || !parked;
    if (squarely && pair.cos > (shared > SLIGHT_OVERLAP ? LEADER_COS : PARALLEL_COS)) {
        pose->leader_gap = gap;
        pose->leader_speed = in_frame(pose, other->path[pose->step].vx, other->path[pose->step].vy).x;
    }
}

static void mind_new_lane(Subject *subject, const Pose *pose, Pair pair, const Other *other,
                          const Limits *limits) {
    double dx = other->path[pose->step].x - pose->x, dy = other->path[pose->step].y - pose->y;
    double along = dx * pose->lane_cos + dy * pose->lane_sin;
    double across = dy * pose->lane_cos - dx * pose->lane_sin + pose->lane_offset;
    double gap = MAX(fabs(along) - pair.half_length - pair.other_half_length, 0.0);
    double speed = along > 0 ? fabs(pose->speed) : speed_of(other, pose->step);
    bool in_lane = fabs(across) < limits->lane_half_width && pair.cos > LEADER_COS;
    if (in_lane && gap < limits->leader_range && speed > limits->standing_speed)
        subject->lane_change_gap = MIN(subject->lane_change_gap, gap / speed);
}

static void pass_vru(Subject *subject, const Pose *pose, Pair pair, const Limits *limits) {
    double gap = clearance(pair), speed = fabs(pose->speed);
    if (speed > limits->standing_speed && gap <= limits->clearance_range)
        subject->vru_clearance = MIN(subject->vru_clearance, gap);
    if (gap <= limits->vru_near && !(speed <= subject->speed_near_vru)) subject->speed_near_vru = speed;
}

static bool squeezes_past(const Pose *poses, int64_t rows, const Body *body, const Other *other,
                          const Limits *limits) {
    double reach = radius(body) + radius(other->body) + limits->obstacle_clearance;
    for (const Pose *pose = poses; pose < poses + rows; pose++) {
        if (!is_there(other, pose) || !(fabs(pose->speed) > PASSING_SPEED)) continue;
        Vector at = place_of(pose, other);
        bool level = fabs(at.x) <= half(body->length) && fabs(at.y) < reach;
        if (level && clearance(pair_of(pose, body, other)) <= limits->obstacle_clearance) return true;
    }
    return false;
}

static Meeting meet(Subject *subject, Pose *poses, const Body *body, const Other *other, int32_t index,
                    bool parked, const Limits *limits) {
    double radii = radius(body) + radius(other->body), strip = half(body->width) + radius(other->body);
    const Pose *hit = 0;
    int32_t kind = -1;
    bool level = false;
    for (int64_t row = 0; row < subject->count; row++) {
        Pose *pose = poses + row;
        if (!is_there(other, pose)) continue;
        Vector at = place_of(pose, other);
        double squared = at.x * at.x + at.y * at.y;
        if (squared <= radii * radii) {
            Pair pair = pair_of(pose, body, other);
            subject->collided_shrunk |= overlap(pair, SHRUNK);
            if (!hit && overlap(pair, 1)) {
                bool appeared = row == 0 || pose[-1].step != pose->step - 1 || !other->path[pose->step - 1].valid;
                kind = appeared ? ARTEFACT : collision_type(pose, pair, other, limits);
                collide(subject, pose, other, index, kind);
                hit = pose;
            }
        }
        if (subject->probe) continue;
        if (!hit && fabs(pose->speed) > TTC_SPEED) foresee(pose, body, other, radii, limits);
        if (is_vru(other->body)) {
            double to_beat = MIN(subject->vru_clearance, limits->clearance_range);
            double reach = radii + MAX(to_beat, limits->vru_near);
            if (squared <= reach * reach) pass_vru(subject, pose, pair_of(pose, body, other), limits);
            continue;
        }
        bool ahead = 0 < at.x && at.x < radii + MIN(pose->leader_gap, limits->leader_range);
        if (!hit && fabs(at.y) < strip && ahead)
            try_as_leader(pose, pair_of(pose, body, other), other, parked, limits);
        if (parked) {
            level |= fabs(at.x) <= half(body->length) && fabs(at.y) < radii + limits->clearance_range;
            double reach = radii + MIN(subject->obstacle_clearance, limits->clearance_range);
            if (squared <= reach * reach) {
                double gap = clearance(pair_of(pose, body, other));
                if (gap <= limits->clearance_range)
                    subject->obstacle_clearance = MIN(subject->obstacle_clearance, gap);
            }
        } else if (pose->lane_jump != 0) {
            mind_new_lane(subject, pose, pair_of(pose, body, other), other, limits);
        }
    }
    return (Meeting){hit, kind, level};
}

static void clear(Subject *subject, Pose *poses) {
    subject->collision_step = subject->collided_with = subject->at_fault_step = subject->collision_type = -1;
    subject->not_at_fault = subject->vru_collision = subject->artefact = subject->collided_shrunk = 0;
    subject->obstacles = subject->obstacles_hit = subject->obstacles_passed = 0;
    subject->obstacle_clearance = subject->vru_clearance = subject->lane_change_gap = INFINITY;
    subject->severity = subject->speed_near_vru = NAN;
    for (Pose *pose = poses; pose < poses + subject->count; pose++)
        pose->ttc = pose->leader_gap = INFINITY, pose->leader_speed = NAN;
}

int64_t rt_meet_traffic(SubjectArray subjects, Int32Array chosen, PoseArray poses, BodyArray bodies,
                        StateArray log, StateArray world, LimitsArray limits, HitArray hits) {
    int64_t count = 0;
    for (int64_t s = 0; s < chosen.n; s++)
        clear(subjects.at + chosen.at[s], poses.at + subjects.at[chosen.at[s]].first);
    for (int32_t index = 0; index < world.n; index++) {
        const Other *other = &(Other){bodies.at + index, world.at + index * world.width, world.width};
        const Other *logged = &(Other){bodies.at + index, log.at + index * log.width, log.width};
        bool parked = !is_vru(other->body) && is_parked(logged);
        for (int64_t s = 0; s < chosen.n; s++) {
            Subject *subject = subjects.at + chosen.at[s];
            if (subject->agent == index) continue;
            const Body *body = bodies.at + subject->agent;
            const Subject *human = subjects.at + subject->human;
            Meeting met = meet(subject, poses.at + subject->first, body, other, index, parked, limits.at);
            if (met.hit)
                hits.at[count++] =
                    (Hit){chosen.at[s], met.hit->step, index, met.kind, is_at_fault(met.hit, met.kind)};
            const Pose *route = poses.at + human->first;
            if (parked && !subject->probe && squeezes_past(route, human->count, body, logged, limits.at)) {
                subject->obstacles++;
                subject->obstacles_hit += met.hit != 0;
                subject->obstacles_passed += met.level && !met.hit;
            }
        }
    }
    return count;
}
