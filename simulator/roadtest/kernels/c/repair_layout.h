/* Generated from ../repair.py by headers.py. Do not edit. */
#ifndef ROADTEST_REPAIR_LAYOUT_H
#define ROADTEST_REPAIR_LAYOUT_H
#include "common.h"
#include "maps_layout.h"
int64_t rt_bridge_gaps(BodyArray bodies, StateArray log, StateArray filled, Int32Array changed);
void rt_repair_velocities(StateArray log, Int32Array changed);
void rt_repair_headings(BodyArray bodies, RoadArray roads, Float64Array points, StateArray log, Int32Array changed);
#endif
