/* The soak's fitness. It sleeps where a real one would compute, so that a soak leaves the processors free and
 * a host that is killed has work in hand. Without SOAK_SLEEPS it gives the same answers at once. */
#include <stdlib.h>
#include <unistd.h>

int quadlink_fitness(const double *x, size_t count, double *values);

/* It is too rough to converge on, so one wrong result changes every later generation. */
int quadlink_fitness(const double *x, size_t count, double *values) {
    enum { SLEEP_US = 5000, PRIME = 1000003 };
    if (getenv("SOAK_SLEEPS"))
        usleep(SLEEP_US);
    long mixed = 0;
    for (size_t i = 0; i < count; i++)
        mixed = (31 * mixed + (long)(x[i] * 1e12)) % PRIME;
    values[0] = (double)mixed;
    return 0;
}
