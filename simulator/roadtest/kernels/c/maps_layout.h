/* Generated from ../maps.py by headers.py. Do not edit. */
#ifndef ROADTEST_MAPS_LAYOUT_H
#define ROADTEST_MAPS_LAYOUT_H
#include "common.h"
#define FAR (-10000.0f)
#define VEHICLE (1)
#define PEDESTRIAN (2)
#define CYCLIST (3)
#define LANE (4)
#define LINE (5)
#define EDGE (6)
#define STOP_SIGN (7)
#define CROSSWALK (8)
#define SPEED_BUMP (9)
#define DRIVEWAY (10)
typedef struct {
    double goal_x;
    double goal_y;
    float goal_z;
    int32_t kind;
    int32_t id;
    float width;
    float length;
    float height;
    int32_t expert;
} Body;
ARRAY(BodyArray, Body);
_Static_assert(sizeof(Body) == 48, "Body");
typedef struct {
    double x;
    double y;
    float z;
    float vx;
    float vy;
    float vz;
    float heading;
    int32_t valid;
} State;
ARRAY(StateArray, State);
_Static_assert(sizeof(State) == 40, "State");
typedef struct {
    int32_t kind;
    int32_t id;
    int32_t first;
    int32_t count;
    float width;
    float length;
    float height;
    float goal_x;
    float goal_y;
    float goal_z;
    int32_t expert;
} Road;
ARRAY(RoadArray, Road);
_Static_assert(sizeof(Road) == 44, "Road");
#define TOP_POSITION (0)
#define TOP_VELOCITY (1)
#define TOP_HEADING (2)
#define TOP_SIZE (3)
#define TOP_UNUSED (4)
#define ROAD_SPAN (5)
#define MEASURES (6)
int64_t rt_thin_lines(Float64Array points, Int32Array counts, Int32Array chosen, double max_area, double max_squared_span, int64_t use_z);
int64_t rt_unpack_objects(Int32Array words, Float32Array reals, BodyArray bodies, StateArray log);
int64_t rt_unpack_roads(Int32Array words, Float32Array reals, int64_t legacy, RoadArray roads, Float64Array points);
int64_t rt_has_heading_beyond(StateArray log, double limit);
void rt_measure_scene(BodyArray bodies, StateArray log, RoadArray roads, Float64Array points, Float32Array measures);
#endif
