/* The energy of equal charges on a sphere, as a Quadlink library. It needs no header of Quadlink's:
 *
 *     cc -O2 -shared -fPIC charges.c -o charges.so -lm
 *     quadlink run charges.yaml
 *
 * Quadlink makes many calls at once, so the function keeps no state between them. */
#include <math.h>
#include <stddef.h>

int quadlink_fitness(const double *x, size_t count, double *values);

/* `x` holds the parameters in the job's order: every charge's height, and then every charge's longitude. */
int quadlink_fitness(const double *x, size_t count, double *values) {
    size_t charges = count / 2;
    const double *height = x, *longitude = x + charges;
    double energy = 0;
    for (size_t a = 0; a < charges; a++) {
        for (size_t b = 0; b < a; b++) {
            double radii = sqrt((1 - height[a] * height[a]) * (1 - height[b] * height[b]));
            double squared_distance =
                2 - 2 * (height[a] * height[b] + radii * cos(longitude[a] - longitude[b]));
            if (squared_distance <= 0)
                return 1; /* anything but 0 fails this candidate, and the search goes on */
            energy += 1 / sqrt(squared_distance);
        }
    }
    values[0] = energy;
    return 0;
}
