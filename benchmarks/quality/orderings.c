#include "orderings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double distances[MOST_ITEMS][MOST_ITEMS], amounts[MOST_ITEMS][MOST_ITEMS];
static double (*cost)(const int *order, size_t count);

static double tour_length(const int *order, size_t count) {
    double sum = distances[order[count - 1]][order[0]];
    for (size_t i = 1; i < count; i++)
        sum += distances[order[i - 1]][order[i]];
    return sum;
}

/* The quadratic assignment of workshops to places. A quarter of the pairs trade with each other. */
static double traffic(const int *order, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            sum += (amounts[i][j] > 75 ? amounts[i][j] - 75 : 0) * distances[order[i]][order[j]];
    return sum;
}

/* A flow shop: each job passes through ten machines in turn. */
static double makespan(const int *order, size_t count) {
    enum { MACHINES = 10 };
    double free_at[MACHINES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t machine = 1; machine <= MACHINES; machine++) {
            double start = free_at[machine] > free_at[machine - 1] ? free_at[machine] : free_at[machine - 1];
            free_at[machine] = start + amounts[order[i]][machine];
        }
    return free_at[MACHINES];
}

static int read_points(const char *path, double points[MOST_ITEMS][2]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int count = 0;
    for (char line[256], *rest; count < MOST_ITEMS && fgets(line, sizeof line, file);) {
        if (strtol(line, &rest, 10) != count + 1)
            continue;
        points[count][0] = strtod(rest, &rest);
        points[count++][1] = strtod(rest, &rest);
    }
    fclose(file);
    return count;
}

__attribute__((constructor)) static void set_up(void) {
    const char *name = getenv("ORDERING");
    unsigned short random[3] = {1, 2, 3};
    double points[MOST_ITEMS][2];
    for (size_t i = 0; i < MOST_ITEMS; i++) {
        points[i][0] = 1000 * erand48(random);
        points[i][1] = 1000 * erand48(random);
        for (size_t j = 0; j < MOST_ITEMS; j++)
            amounts[i][j] = ceil(100 * erand48(random));
    }
    if (!name)
        return;
    if (strcmp(name, "assignment") == 0)
        cost = traffic;
    else if (strcmp(name, "schedule") == 0)
        cost = makespan;
    else if (strcmp(name, "tour") == 0 || read_points(name, points) > 0)
        cost = tour_length;
    for (size_t i = 0; i < MOST_ITEMS; i++)
        for (size_t j = 0; j < MOST_ITEMS; j++)
            distances[i][j] = round(hypot(points[i][0] - points[j][0], points[i][1] - points[j][1]));
}

int quadlink_fitness(const double *x, size_t count, double *values) {
    int order[MOST_ITEMS];
    if (!cost || count == 0 || count > MOST_ITEMS)
        return 1;
    for (size_t i = 0; i < count; i++)
        order[i] = (int)x[i];
    values[0] = cost(order, count);
    return 0;
}
