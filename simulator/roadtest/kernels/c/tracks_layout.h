/* Generated from ../tracks.py by headers.py. Do not edit. */
#ifndef ROADTEST_TRACKS_LAYOUT_H
#define ROADTEST_TRACKS_LAYOUT_H
#include "common.h"
#define NO_CONTACT (0)
#define COLLISION (1)
#define OFFROAD (2)
typedef struct {
    double x;
    double y;
    float z;
    float heading;
    float vx;
    float vy;
    float speed;
    int32_t step;
    float reward;
    float value;
    int32_t action;
    float longitudinal;
    float lateral;
    int8_t contact;
    int8_t at_goal;
    int8_t ghost;
} Step;
ARRAY(StepArray, Step);
_Static_assert(sizeof(Step) == 64, "Step");
typedef struct {
    int32_t scene;
    int32_t episode;
    int32_t agent;
    int32_t first;
    int32_t count;
    int32_t scored;
} Track;
ARRAY(TrackArray, Track);
_Static_assert(sizeof(Track) == 24, "Track");
#endif
