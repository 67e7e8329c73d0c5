/* Test functions as a fitness library; -DFUNCTION=NAME chooses one. Each has its least value 0, away from the
 * centre of [-5, 5]. */
#include <math.h>
#include <stddef.h>

#ifndef FUNCTION
#define FUNCTION sphere
#endif

enum { MOST = 1000 };

static double offset(const double *x, size_t i) {
    return x[i] - 3 * sin(1 + 2.4 * (double)i);
}

/* Three reflections, which leave no parameter acting on its own. */
static void rotate(const double *x, size_t n, double *y) {
    for (size_t i = 0; i < n; i++)
        y[i] = offset(x, i);
    for (int mirror = 1; mirror <= 3; mirror++) {
        double normal[MOST], along = 0, length = 0;
        for (size_t i = 0; i < n; i++) {
            normal[i] = sin(mirror * (0.7 + (double)(i * i)));
            along += normal[i] * y[i];
            length += normal[i] * normal[i];
        }
        for (size_t i = 0; i < n; i++)
            y[i] -= 2 * along / length * normal[i];
    }
}

static double steepness(size_t i, size_t n) {
    return pow(1e6, (double)i / (double)(n - 1));
}

static void sphere(const double *x, size_t n, double *values) {
    for (size_t i = 0; i < n; i++)
        values[0] += offset(x, i) * offset(x, i);
}

static void ellipsoid(const double *x, size_t n, double *values) {
    for (size_t i = 0; i < n; i++)
        values[0] += steepness(i, n) * offset(x, i) * offset(x, i);
}

static void rotated_ellipsoid(const double *x, size_t n, double *values) {
    double y[MOST];
    rotate(x, n, y);
    for (size_t i = 0; i < n; i++)
        values[0] += steepness(i, n) * y[i] * y[i];
}

static void rastrigin(const double *x, size_t n, double *values) {
    for (size_t i = 0; i < n; i++)
        values[0] += offset(x, i) * offset(x, i) + 10 * (1 - cos(2 * M_PI * offset(x, i)));
}

static void rotated_rastrigin(const double *x, size_t n, double *values) {
    double y[MOST];
    rotate(x, n, y);
    for (size_t i = 0; i < n; i++)
        values[0] += y[i] * y[i] + 10 * (1 - cos(2 * M_PI * y[i]));
}

/* Every other value is best at its bound. */
static void corner(const double *x, size_t n, double *values) {
    for (size_t i = 0; i < n; i++)
        values[0] += i % 2 ? offset(x, i) * offset(x, i) : 5 - x[i];
}

/* A sphere whose centre breaks a constraint, so that the optimum lies on its edge. */
static void constrained(const double *x, size_t n, double *values) {
    sphere(x, n, values);
    values[0] -= 1 / (double)n;
    values[1] = 1;
    for (size_t i = 0; i < n; i++)
        values[1] -= offset(x, i);
}

/* An ellipsoid whose first and flattest half are integers. */
static void mixed(const double *x, size_t n, double *values) {
    for (size_t i = 0; i < n; i++) {
        double gap = i < n / 2 ? round(offset(x, i)) : offset(x, i);
        values[0] += steepness(i, n) * gap * gap;
    }
}

int quadlink_fitness(const double *x, size_t count, double *values);

int quadlink_fitness(const double *x, size_t count, double *values) {
    (void)sphere, (void)ellipsoid, (void)rotated_ellipsoid, (void)rastrigin, (void)rotated_rastrigin,
        (void)corner, (void)constrained, (void)mixed;
    if (count > MOST)
        return 1;
    values[0] = 0;
    FUNCTION(x, count, values);
    return 0;
}
