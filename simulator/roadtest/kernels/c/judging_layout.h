/* Generated from ../judging.py by headers.py. Do not edit. */
#ifndef ROADTEST_JUDGING_LAYOUT_H
#define ROADTEST_JUDGING_LAYOUT_H
#include "common.h"
#include "maps_layout.h"
#define LEAST_SIZE (0.1)
#define KNOWN_HEIGHT_RANGE (10.0)
#define OTHER_LEVEL (3.5)
typedef struct {
    double x;
    double y;
    double heading;
    double cos;
    double sin;
    double vx;
    double vy;
    double speed;
    int32_t step;
    int32_t route_row;
    double arc;
    double route_offset;
    double ground;
    double lane_offset;
    double lane_cos;
    double lane_sin;
    double lane_jump;
    double ttc;
    double leader_gap;
    double leader_speed;
    float speed_limit;
    int8_t centre_outside;
    int8_t corner_outside;
    int8_t crosses_edge;
    int8_t straddling;
    int8_t wrong_way;
} Pose;
ARRAY(PoseArray, Pose);
_Static_assert(sizeof(Pose) == 168, "Pose");
typedef struct {
    int32_t agent;
    int32_t first;
    int32_t count;
    int32_t human;
    int32_t probe;
    int32_t collision_step;
    int32_t collided_with;
    int32_t at_fault_step;
    int32_t collision_type;
    int32_t not_at_fault;
    int32_t vru_collision;
    int32_t artefact;
    int32_t collided_shrunk;
    int32_t obstacles;
    int32_t obstacles_hit;
    int32_t obstacles_passed;
    double severity;
    double obstacle_clearance;
    double vru_clearance;
    double speed_near_vru;
    double lane_change_gap;
} Subject;
ARRAY(SubjectArray, Subject);
_Static_assert(sizeof(Subject) == 104, "Subject");
#define ARTEFACT (0)
#define STOPPED_EGO (1)
#define STOPPED_OTHER (2)
#define REAR (3)
#define FRONT (4)
#define SIDE (5)
typedef struct {
    int32_t subject;
    int32_t step;
    int32_t other;
    int32_t collision_type;
    int32_t at_fault;
} Hit;
ARRAY(HitArray, Hit);
_Static_assert(sizeof(Hit) == 20, "Hit");
typedef struct {
    double stopped_speed;
    double ahead_cos;
    double behind_cos;
    double lane_half_width;
    double offroad_tolerance;
    double ttc_horizon;
    double leader_range;
    double standing_speed;
    double clearance_range;
    double obstacle_clearance;
    double vru_near;
} Limits;
ARRAY(LimitsArray, Limits);
_Static_assert(sizeof(Limits) == 88, "Limits");
typedef struct {
    double x;
    double y;
    double z;
    double cos;
    double sin;
    double length;
    double slope;
    float run_length;
    int32_t run_count;
    float speed_limit;
} Piece;
ARRAY(PieceArray, Piece);
_Static_assert(sizeof(Piece) == 72, "Piece");
#define NO_EDGES (0)
#define UNDIRECTED_EDGES (1)
#define DIRECTED_EDGES (2)
void rt_follow_routes(SubjectArray subjects, PoseArray poses);
int64_t rt_read_road(SubjectArray subjects, Int32Array chosen, PoseArray poses, BodyArray bodies, RoadArray roads, Float64Array points, Float32Array speed_limits, LimitsArray limits, PieceArray scratch);
int64_t rt_meet_traffic(SubjectArray subjects, Int32Array chosen, PoseArray poses, BodyArray bodies, StateArray log, StateArray world, LimitsArray limits, HitArray hits);
#endif
