/* Generated from ../world.py by headers.py. Do not edit. */
#ifndef ROADTEST_WORLD_LAYOUT_H
#define ROADTEST_WORLD_LAYOUT_H
#include "common.h"
#include "maps_layout.h"
#include "tracks_layout.h"
#define CELL_METRES (5.0f)
#define MOST_PARTNERS (128)
#define MOST_CELLS (16777216)
#define WIDEST_REACH (9000.0)
#define BY_ACTIONS (0)
#define BY_LOG (1)
#define BY_IDM (2)
#define FROZEN (3)
#define CAREFULLY (4)
#define REACTION_FRAMES (8)
#define RESPAWN (0)
#define NEW_GOAL (1)
#define STOP_AT_GOAL (2)
#define LEAVE (3)
#define CARRY_ON (0)
#define STOP (1)
#define REMOVE (2)
typedef struct {
    int32_t version;
    int32_t jerk;
    int32_t as_recorded;
    int32_t replay_velocity;
    int32_t reactive;
    int32_t uses_idm;
    float dt;
    int32_t init_steps;
    int32_t termination_mode;
    float stopped_reset_threshold;
    int32_t goal_behavior;
    int32_t collision_behavior;
    int32_t offroad_behavior;
    float goal_radius;
    float min_goal_speed;
    float max_goal_speed;
    float min_goal_distance;
    float max_goal_distance;
    float reward_collision;
    float reward_offroad;
    float reward_goal;
    float reward_goal_post_respawn;
    int32_t ego_size;
    int32_t partners;
    int32_t nearest_partners;
    float partner_obs_radius;
    float partner_obs_norm;
    float road_obs_norm;
    int32_t conditioning;
    float observed_coefficients[16];
    float comfort;
    float lane_align;
    float lane_center;
    float velocity;
    float center_bias;
    float vel_align;
    float overspeed;
    float timestep;
    float reverse;
} Rules;
ARRAY(RulesArray, Rules);
_Static_assert(sizeof(Rules) == 216, "Rules");
typedef struct {
    uint64_t random;
    int64_t first_frame;
    int32_t frames;
    int32_t first_actor;
    int32_t actors;
    int32_t first_agent;
    int32_t agents;
    int32_t first_cell;
    int32_t columns;
    int32_t rows;
    int32_t first_segment;
    int32_t segments;
    int32_t first_lane;
    int32_t lanes;
    int32_t first_vertex;
    int32_t vertices;
    int32_t roads;
    int32_t start_lane;
    double centre[3];
    float x_min;
    float y_min;
    int32_t clock;
    int32_t last_step;
    int32_t done;
} Scene;
ARRAY(SceneArray, Scene);
_Static_assert(sizeof(Scene) == 128, "Scene");
typedef struct {
    float x;
    float y;
    float width;
    float length;
    float cos;
    float sin;
    float speed;
    float z;
    float height;
    float heading;
    float vx;
    float vy;
    int8_t unseen;
    int8_t untouchable;
    int8_t motion;
    int8_t start_motion;
    int32_t object;
    int32_t left_log;
    int8_t may_react;
    int8_t strayed;
    int32_t cursor;
    float arc;
    float acceleration;
    float peak_speed;
    float true_length;
    float true_width;
} Actor;
ARRAY(ActorArray, Actor);
_Static_assert(sizeof(Actor) == 88, "Actor");
typedef struct {
    int32_t scene;
    int32_t actor;
    float first_goal[3];
    float goal[3];
    int32_t view_cell;
    int32_t view_count;
    int32_t view_total;
    int32_t first_stop_line;
    int32_t stop_lines;
    float a_long;
    float a_lat;
    float steering;
    int8_t jolted;
    int8_t contact;
    int8_t stopped;
    int8_t removed;
    int8_t tainted;
    int8_t retired;
    int8_t arrived;
    int8_t finished;
    float reward;
    float episode_return;
    float speed_at_goal;
    int32_t steps;
    int32_t respawns;
    int32_t collisions;
    int32_t first_hit;
    int32_t offroads;
    int32_t goals_reached;
    int32_t new_goals;
    float hazards[8];
    int32_t lane;
    float lane_offset;
    float lane_cos;
    int32_t points;
    int32_t centred_steps;
    int32_t discomfort_sum;
    float progress_sum;
    float speed_sum;
    float path_length;
    float clean_distance;
    float leg_length;
    float leg_start[3];
    int32_t leg_clock;
    int32_t observations;
    float reach_sum;
    float road_coverage_sum;
    float partner_coverage_sum;
} Agent;
ARRAY(AgentArray, Agent);
_Static_assert(sizeof(Agent) == 220, "Agent");
typedef struct {
    float x;
    float y;
    float z;
    float heading;
    float vx;
    float vy;
    float arc;
    int32_t valid;
} Frame;
ARRAY(FrameArray, Frame);
_Static_assert(sizeof(Frame) == 32, "Frame");
typedef struct {
    float mid_x;
    float mid_y;
    float half_length;
    float mid_z;
    float dir_x;
    float dir_y;
    float kind;
    float x0;
    float y0;
    float z0;
    float x1;
    float y1;
    int32_t lane;
    int32_t vertex;
} Segment;
ARRAY(SegmentArray, Segment);
_Static_assert(sizeof(Segment) == 56, "Segment");
typedef struct {
    float arc;
    float most_braking;
    int32_t start;
    int32_t end;
} StopLine;
ARRAY(StopLineArray, StopLine);
_Static_assert(sizeof(StopLine) == 16, "StopLine");
typedef struct {
    int32_t first;
    int32_t count;
} Run;
ARRAY(RunArray, Run);
_Static_assert(sizeof(Run) == 8, "Run");
typedef struct {
    float x;
    float y;
    float z;
} Vertex;
ARRAY(VertexArray, Vertex);
_Static_assert(sizeof(Vertex) == 12, "Vertex");
typedef struct {
    SceneArray scenes;
    ActorArray actors;
    AgentArray agents;
    StepArray moments;
    Int32Array views;
    RulesArray rules;
    FrameArray frames;
    Int32Array cells;
    SegmentArray segments;
    RunArray lanes;
    VertexArray vertices;
    Int32Array spiral;
    StopLineArray stop_lines;
} World;
void rt_size_scene(StateArray log, RoadArray roads, Float64Array points, int64_t use_z, SceneArray scene);
void rt_load_scene(const World * world, int64_t index, BodyArray bodies, StateArray log, RoadArray roads, Float64Array points);
void rt_reset(const World * world, Int32Array scenes);
void rt_step(const World * world, Int32Array scenes, Float32Array controls);
void rt_align(const World * world, ActorArray judged, Int32Array aligned);
void rt_observe(const World * world, Int32Array agents, Float32Array observations);
#endif
