/* Control tasks besides the double pole, as one library. CONTROL_TASK names the one to score. */
#include <quadlink/policy.h>

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* Moore's mountain car, from rest in the valley, with its observations unscaled. It gives the steps to the
 * top, or 1,000, and adds up the squares of the pushes. */
static int drive(ql_policy *policy, double *effort) {
    double state[2] = {-0.5, 0}, push;
    int steps = 0;
    for (; steps < 1000 && state[0] < 0.45; steps++) {
        ql_policy_run(policy, state, &push);
        *effort += push * push;
        state[1] = clamp(state[1] + 0.0015 * push - 0.0025 * cos(3 * state[0]), -0.07, 0.07);
        state[0] = fmax(state[0] + state[1], -1.2);
        state[1] = state[0] == -1.2 ? fmax(state[1], 0) : state[1];
    }
    return steps;
}

/* The reward is flat until a car reaches the top. */
static double car(ql_policy *policy) {
    return -drive(policy, &(double){0});
}

/* Fuel costs, so until a car reaches the top the reward leads toward standing still. */
static double thrifty_car(ql_policy *policy) {
    double effort = 0;
    int steps = drive(policy, &effort);
    return 100 * (steps < 1000) - 0.1 * effort;
}

/* A pendulum whose motor is too weak to lift it in one swing. The angle is 0 at the top. */
static double swing(ql_policy *policy, double angle, double spin) {
    double cost = 0, torque;
    for (int step = 0; step < 200; step++) {
        ql_policy_run(policy, (double[]){cos(angle), sin(angle), spin}, &torque);
        double lean = remainder(angle, 2 * M_PI);
        cost += lean * lean + 0.1 * spin * spin + 0.004 * torque * torque;
        spin = clamp(spin + 0.05 * (15 * sin(angle) + 6 * torque), -8, 8);
        angle += 0.05 * spin;
    }
    return -cost;
}

static double swing_up(ql_policy *policy) {
    return (swing(policy, 3, 0) + swing(policy, -2, 0) + swing(policy, 1, 1) + swing(policy, -0.3, 0)) / 4;
}

/* Each score is from one start of its own, which follows from the calls so far. */
static double noisy_swing_up(ql_policy *policy) {
    static uint64_t calls;
    double turn = (double)(++calls * UINT64_C(0x9E3779B97F4A7C15) >> 11) * 0x1p-53;
    return swing(policy, 2 * M_PI * turn, 0);
}

int quadlink_fitness(const double *x, size_t count, double *values);

int quadlink_fitness(const double *x, size_t count, double *values) {
    static const struct {
        const char *name;
        double (*score)(ql_policy *policy);
    } tasks[] = {{.name = "car", .score = car},
                 {.name = "thrifty-car", .score = thrifty_car},
                 {.name = "swing-up", .score = swing_up},
                 {.name = "noisy-swing-up", .score = noisy_swing_up}};
    const char *name = getenv("CONTROL_TASK");
    for (size_t i = 0; name && i < sizeof tasks / sizeof *tasks; i++) {
        ql_policy *policy;
        if (strcmp(name, tasks[i].name) == 0 &&
            ql_policy_new(getenv("QL_SHAPE_policy"), x, count, &policy) == QL_OK) {
            values[0] = tasks[i].score(policy);
            ql_policy_free(policy);
            return 0;
        }
    }
    return 1;
}
