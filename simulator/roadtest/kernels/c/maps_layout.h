/* Generated from ../maps.py by headers.py. Do not edit. */
#ifndef ROADTEST_MAPS_LAYOUT_H
#define ROADTEST_MAPS_LAYOUT_H
#include "common.h"
#define LOG_FRAMES (91)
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
    int32_t map_id;
    int32_t kind;
    int32_t id;
    int32_t frames;
    float x[91];
    float y[91];
    float z[91];
    float vx[91];
    float vy[91];
    float vz[91];
    float heading[91];
    int32_t valid[91];
    float width;
    float length;
    float height;
    float goal_x;
    float goal_y;
    float goal_z;
    int32_t expert;
} Object;
ARRAY(ObjectArray, Object);
_Static_assert(sizeof(Object) == 2956, "Object");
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
int64_t rt_unpack_roads(Int32Array words, Float32Array reals, int64_t legacy, RoadArray roads, Float32Array points);
void rt_measure_scene(ObjectArray objects, RoadArray roads, Float32Array points, Float32Array measures);
#endif
