/* Progress along the human's path. */
#include "judging_layout.h"

#define SEARCH_METRES 5.0 /* beyond twice the distance moved: too little to jump across a U-turn */
#define START_METRES 0.5  /* a standing human's position jitters, so the path's start is wider than a point */

static double distance(const Pose *a, const Pose *b) {
    double dx = a->x - b->x, dy = a->y - b->y;
    return sqrt(dx * dx + dy * dy);
}

static void measure_path(const Subject *human, Pose *poses) {
    double arc = 0;
    for (int32_t row = human->first; row < human->first + human->count; row++) {
        Pose *pose = poses + row;
        arc += distance(pose, poses + MAX(row - 1, human->first));
        pose->arc = arc, pose->route_row = row, pose->route_offset = 0;
    }
}

static void follow(const Subject *subject, const Subject *human, Pose *poses) {
    int32_t last = human->first + human->count - 1, start = human->first;
    double arc = 0;
    for (int32_t row = subject->first; row < subject->first + subject->count; row++) {
        Pose *pose = poses + row;
        double window = SEARCH_METRES + 2 * distance(pose, poses + MAX(row - 1, subject->first));
        while (start > human->first && poses[start].arc > arc - window) start--;
        double least = INFINITY, end = arc + window;
        int32_t nearest = start;
        for (int32_t index = start; index <= last && poses[index].arc <= end; index++) {
            const Pose *a = poses + index, *b = poses + MIN(index + 1, last);
            double ex = b->x - a->x, ey = b->y - a->y, dx = pose->x - a->x, dy = pose->y - a->y;
            double span = ex * ex + ey * ey, share = span > 0 ? (dx * ex + dy * ey) / span : 0;
            share = MIN(MAX(share, 0.0), 1.0);
            dx -= share * ex, dy -= share * ey;
            if (dx * dx + dy * dy < least) {
                least = dx * dx + dy * dy, arc = a->arc + share * (b->arc - a->arc);
                nearest = share > 0.5 ? index + 1 : index;
            }
        }
        start = nearest;
        const Pose *there = poses + nearest;
        double dx = pose->x - there->x, dy = pose->y - there->y;
        pose->route_row = nearest, pose->route_offset = dy * there->cos - dx * there->sin;
        pose->ground = least < KNOWN_HEIGHT_RANGE * KNOWN_HEIGHT_RANGE ? there->ground : NAN;
        double behind = -(dx * there->cos + dy * there->sin);
        pose->arc = arc < START_METRES && START_METRES < behind ? -behind : arc;
    }
}

void rt_follow_routes(SubjectArray subjects, PoseArray poses) {
    for (int64_t index = 0; index < subjects.n; index++)
        if (subjects.at[index].human == index) measure_path(subjects.at + index, poses.at);
    for (int64_t index = 0; index < subjects.n; index++)
        if (subjects.at[index].human != index)
            follow(subjects.at + index, subjects.at + subjects.at[index].human, poses.at);
}
