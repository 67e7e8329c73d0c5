/* DTLZ1 to DTLZ4 (Deb, Thiele, Laumanns and Zitzler, 2002) and their inverted forms (Jain and Deb, 2014), as
 * a fitness library. The environment's DTLZ has three numbers: the problem, its objectives, and 1 to invert
 * it. */
#include <math.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
EXPORTED int quadlink_fitness(const double *x, size_t count, double *values);
EXPORTED double dominated_share(const double *points, size_t count, size_t width, size_t rays);

enum { MOST_OBJECTIVES = 16 };
static size_t problem, objectives, inverted;

__attribute__((constructor)) static void set_up(void) {
    char *text = getenv("DTLZ");
    if (!text)
        return;
    problem = strtoul(text, &text, 10);
    objectives = strtoul(text, &text, 10);
    inverted = strtoul(text, &text, 10);
}

int quadlink_fitness(const double *x, size_t count, double *values) {
    if (objectives < 2 || count < objectives)
        return 1;
    double size = 1;
    for (size_t i = objectives - 1; i < count; i++) {
        double miss = x[i] - 0.5;
        size += problem % 2 ? 100 * (1 + miss * miss - cos(20 * M_PI * miss)) : miss * miss;
    }
    size *= problem == 1 ? 0.5 : 1;
    double left = size;
    for (size_t i = 0; i + 1 < objectives; i++) {
        double angle = M_PI_2 * (problem == 4 ? pow(x[i], 100) : x[i]);
        values[objectives - 1 - i] = left * (problem == 1 ? 1 - x[i] : sin(angle));
        left *= problem == 1 ? x[i] : cos(angle);
    }
    values[0] = left;
    for (size_t i = 0; inverted && i < objectives; i++)
        values[i] = size - values[i];
    return 0;
}

/* The hypervolume of points in the unit cube, up to its far corner. Each ray goes from that corner to a
 * random point on one of the opposite faces, and every front is measured with the same rays. */
double dominated_share(const double *points, size_t count, size_t width, size_t rays) {
    unsigned short random[3] = {1, 2, 3};
    double sum = 0, slowness[MOST_OBJECTIVES];
    for (size_t ray = 0; ray < rays && width <= MOST_OBJECTIVES; ray++) {
        for (size_t i = 0; i < width; i++)
            slowness[i] = i == ray % width ? 1 : 1 / (1 - erand48(random));
        double longest = 0;
        for (const double *point = points; point < points + count * width; point += width) {
            double length = 1;
            for (size_t i = 0; i < width; i++) {
                double reach = (1 - point[i]) * slowness[i];
                length = reach < length ? reach : length;
            }
            longest = length > longest ? length : longest;
        }
        sum += pow(longest, (double)width);
    }
    return sum / (double)rays;
}
