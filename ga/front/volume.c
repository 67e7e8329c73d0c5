/* A sweep along the first objective, x. The points passed so far dominate a staircase in y and z, and each
 * gain in its area extends to the end of the sweep. With two objectives, z is 0 and its limit is 1. */
#include "front/archive.h"

typedef struct {
    double x, y, z;
} point;

typedef struct {
    ql_stair *stairs; /* y rises and z falls */
    size_t count;
    point limit;
    double volume;
} sweep;

static point point_of(const ql_front *front, size_t member) {
    const double *costs = ql_front_costs(front, member);
    return (point){costs[0], costs[1], front->width == 3 ? costs[2] : 0};
}

static point limit_of(const ql_front *front) {
    return (point){front->limit[0], front->limit[1], front->width == 3 ? front->limit[2] : 1};
}

static size_t first_stair_from(const sweep *self, double y) {
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->stairs[middle].y < y)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void pass(sweep *self, point next) {
    if (next.x >= self->limit.x || next.y >= self->limit.y || next.z >= self->limit.z)
        return;
    ql_stair *stairs = self->stairs;
    size_t first = first_stair_from(self, next.y), end = first;
    ql_stair corner = {next.y, first > 0 ? stairs[first - 1].z : self->limit.z};
    if (corner.z <= next.z || (first < self->count && stairs[first].y == next.y && stairs[first].z <= next.z))
        return;
    double area = 0;
    for (; end < self->count && stairs[end].z >= next.z; corner = stairs[end++])
        area += (stairs[end].y - corner.y) * (corner.z - next.z);
    area += ((end < self->count ? stairs[end].y : self->limit.y) - corner.y) * (corner.z - next.z);
    self->volume += area * (self->limit.x - next.x);
    memmove(stairs + first + 1, stairs + end, (self->count - end) * sizeof *stairs);
    self->count = self->count + first + 1 - end;
    stairs[first] = (ql_stair){next.y, next.z};
}

double ql_volume_dominated(ql_front *front) {
    sweep self = {.stairs = front->stairs, .limit = limit_of(front)};
    for (size_t i = 0; i < front->count; i++)
        pass(&self, point_of(front, i));
    return self.volume;
}

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

/* A member that is worse in only one objective cuts the box off there. The box is then small, so few others
 * reach into it, and little is lost to rounding when their part is taken away. */
double ql_volume_owned(ql_front *front, size_t member) {
    size_t first = 0, end = front->count;
    if (front->width == 2) {
        first = member > 0 ? member - 1 : 0;
        end = member + 2 < end ? member + 2 : end;
    }
    point own = point_of(front, member), limit = limit_of(front);
    for (size_t i = first; i < end; i++) {
        point other = point_of(front, i);
        bool x = other.x > own.x, y = other.y > own.y, z = other.z > own.z;
        if (x + y + z != 1)
            continue;
        limit.x = x && other.x < limit.x ? other.x : limit.x;
        limit.y = y && other.y < limit.y ? other.y : limit.y;
        limit.z = z && other.z < limit.z ? other.z : limit.z;
    }
    sweep self = {.stairs = front->stairs, .limit = limit};
    for (size_t i = first; i < end && ql_front_costs(front, i)[0] < limit.x; i++) {
        point other = point_of(front, i);
        if ((other.y < limit.y) & (other.z < limit.z) & (i != member))
            pass(&self, (point){larger(other.x, own.x), larger(other.y, own.y), larger(other.z, own.z)});
    }
    return larger((limit.x - own.x) * (limit.y - own.y) * (limit.z - own.z) - self.volume, 0);
}
