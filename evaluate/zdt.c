#include "zdt.h"

#include <math.h>
#include <quadlink/internal/maths.h>

static double mean_of_rest(const double *genes, size_t count) {
    double sum = 0;
    for (size_t i = 1; i < count; i++)
        sum += genes[i];
    return sum / (double)(count - 1);
}

static double sin_turns(double turns) {
    return ql_cos_turns(turns - 0.25);
}

static void convex(double along, double distance, double *values) {
    values[0] = along;
    values[1] = distance * (1 - sqrt(along / distance));
}

static void concave(double along, double distance, double *values) {
    values[0] = along;
    values[1] = distance - along * along / distance;
}

void ql_zdt1(const double *genes, size_t count, double *values) {
    convex(genes[0], 1 + 9 * mean_of_rest(genes, count), values);
}

void ql_zdt2(const double *genes, size_t count, double *values) {
    concave(genes[0], 1 + 9 * mean_of_rest(genes, count), values);
}

void ql_zdt3(const double *genes, size_t count, double *values) {
    ql_zdt1(genes, count, values);
    values[1] -= genes[0] * sin_turns(5 * genes[0]);
}

void ql_zdt4(const double *genes, size_t count, double *values) {
    double distance = 1;
    for (size_t i = 1; i < count; i++)
        distance += genes[i] * genes[i] + 10 * (1 - ql_cos_turns(2 * genes[i]));
    convex(genes[0], distance, values);
}

void ql_zdt6(const double *genes, size_t count, double *values) {
    double sine = sin_turns(3 * genes[0]), cube = sine * sine * sine;
    concave(1 - ql_exp(-4 * genes[0]) * (cube * cube), 1 + 9 * sqrt(sqrt(mean_of_rest(genes, count))),
            values);
}
