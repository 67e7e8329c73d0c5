/* The sum of squares of one of NIST's nonlinear fits, as a fitness library. -DMODEL=EXPRESSION gives the
 * model in b and x, and -DROWS=NUMBERS the observations, each as y and then x. */
#include <math.h>
#include <stddef.h>

#ifndef MODEL
#define MODEL (b[0] + b[1] * x)
#define ROWS 1, 0, 3, 1
#endif

int quadlink_fitness(const double *b, size_t count, double *values);

int quadlink_fitness(const double *b, size_t count, double *values) {
    static const double rows[] = {ROWS};
    (void)count;
    values[0] = 0;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i += 2) {
        double x = rows[i + 1], residual = rows[i] - (MODEL);
        values[0] += residual * residual;
    }
    return 0;
}
