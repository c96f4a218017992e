/* PufferDrive's polyline thinning. */
#include "maps_layout.h"

static bool is_redundant(const double *a, const double *b, const double *c, double max_area, double max_span,
                         int64_t z) {
    double ux = b[0] - a[0], uy = b[1] - a[1], uz = (b[2] - a[2]) * z;
    double vx = c[0] - a[0], vy = c[1] - a[1], vz = (c[2] - a[2]) * z;
    double nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx;
    double area = 0.5 * sqrt(nx * nx + ny * ny + nz * nz);
    return area < max_area && vx * vx + vy * vy + vz * vz <= max_span;
}

static int64_t thin_line(Float64Array line, double max_area, double max_squared_span, int64_t use_z) {
    double (*point)[3] = (double (*)[3])line.at;
    int64_t count = line.n;
    while (count > 2) {
        /* Survivors are packed to the front as the sweep goes; the last of them is the anchor. */
        int64_t kept = 1;
        for (int64_t b = 1; b < count; kept++, b++) {
            if (b + 1 < count &&
                is_redundant(point[kept - 1], point[b], point[b + 1], max_area, max_squared_span, use_z))
                b++;
            memmove(point[kept], point[b], sizeof *point);
        }
        if (kept == count) break;
        count = kept;
    }
    return count;
}

int64_t rt_thin_lines(Float64Array points, Int32Array counts, Int32Array chosen, double max_area,
                      double max_squared_span, int64_t use_z) {
    int64_t first = 0, kept = 0;
    for (int64_t index = 0; index < counts.n; index++) {
        Float64Array line = {points.at + 3 * first, MIN(counts.at[index], points.n - first), 3};
        first += line.n;
        int64_t count = chosen.at[index] ? thin_line(line, max_area, max_squared_span, use_z) : line.n;
        memmove(points.at + 3 * kept, line.at, 3 * count * sizeof(double));
        counts.at[index] = (int32_t)count;
        kept += count;
    }
    return kept;
}
