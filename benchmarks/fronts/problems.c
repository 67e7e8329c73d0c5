/* Problems unlike the ZDT set, as fitness libraries. PROBLEM names the one that this library scores. */
#include <math.h>
#include <stddef.h>

/* Three objectives; the front is an eighth of the unit sphere. */
__attribute__((unused)) static void dtlz2(const double *x, size_t count, double *values) {
    double radius = 1;
    for (size_t i = 2; i < count; i++)
        radius += (x[i] - 0.5) * (x[i] - 0.5);
    values[0] = radius * cos(x[0] * M_PI_2) * cos(x[1] * M_PI_2);
    values[1] = radius * cos(x[0] * M_PI_2) * sin(x[1] * M_PI_2);
    values[2] = radius * sin(x[0] * M_PI_2);
}

/* Three objectives that sum to a half on the front, behind many local fronts. */
__attribute__((unused)) static void dtlz1(const double *x, size_t count, double *values) {
    double sum = 0.5;
    for (size_t i = 2; i < count; i++)
        sum += 50 * (1 + (x[i] - 0.5) * (x[i] - 0.5) - cos(20 * M_PI * (x[i] - 0.5)));
    values[0] = sum * x[0] * x[1];
    values[1] = sum * x[0] * (1 - x[1]);
    values[2] = sum * (1 - x[0]);
}

/* Half of the front lies along a constraint. */
__attribute__((unused)) static void constr(const double *x, size_t count, double *values) {
    (void)count;
    values[0] = x[0];
    values[1] = (1 + x[1]) / x[0];
    values[2] = 6 - (x[1] + 9 * x[0]);
    values[3] = 1 - (9 * x[0] - x[1]);
}

/* ZDT1's front, but each variable's best value depends on the first, and is not at a bound. */
__attribute__((unused)) static void linked(const double *x, size_t count, double *values) {
    double distance = 1;
    for (size_t i = 1; i < count; i++) {
        double miss = x[i] - (0.5 + 0.4 * sin(2 * x[0] + (double)i));
        distance += miss * miss;
    }
    values[0] = x[0];
    values[1] = distance * (1 - sqrt(x[0] / distance));
}

__attribute__((visibility("default"))) int quadlink_fitness(const double *x, size_t count, double *values);

int quadlink_fitness(const double *x, size_t count, double *values) {
    PROBLEM(x, count, values);
    return 0;
}
