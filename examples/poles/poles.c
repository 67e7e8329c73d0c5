/* The double pole balancer, as a Quadlink library that scores a network by the steps for which it keeps two
 * poles upright on one cart:
 *
 *     cc -O2 -ffp-contract=off -shared -fPIC poles.c -o poles.so $(pkg-config --cflags --libs quadlink-ga)
 *     quadlink run poles.yaml
 *
 * The equations are Wieland's (1991), with friction at the hinges and on the track. The network sees the
 * velocities. Only + - * / are used, which round alike on every processor if the compiler fuses none of them,
 * so one seed gives one network anywhere. */
#include <quadlink/policy.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { POLES = 2, STATE_SIZE = 2 + 2 * POLES, GOAL_STEPS = 100000 };

/* In metres, kilograms, seconds and radians. */
#define DEGREE (3.14159265358979323846 / 180)
#define GRAVITY 9.8
#define CART_MASS 1.0
#define CART_FRICTION 0.0005
#define HINGE_FRICTION 0.000002
#define GREATEST_FORCE 10.0
#define TRACK_END 2.4
#define FALLEN (36 * DEGREE)
#define FIRST_LEAN (4.5 * DEGREE) /* of the long pole */
#define TIME_STEP 0.01            /* an action lasts for two */
static const double half_length[POLES] = {0.5, 0.05}, pole_mass[POLES] = {0.1, 0.01};

/* A state is the cart's place and speed, and then each pole's angle and its rate. The network gets each as a
 * share of these, since it learns best from inputs of about 1. */
static const double usual_size[STATE_SIZE] = {TRACK_END, 2, FALLEN, 2, FALLEN, 2};

/* By their series, because the C library's differ between processors. Within a radian the error is 1e-16. */
static void sine_and_cosine(double angle, double *sine, double *cosine) {
    double square = angle * angle, odd = 1, even = 1;
    for (int n = 18; n > 0; n -= 2) {
        odd = 1 - odd * (square / (n * (n + 1)));
        even = 1 - even * (square / (n * (n - 1)));
    }
    *sine = angle * odd;
    *cosine = even;
}

static void find_rates(const double *state, double force, double *rates) {
    double mass = CART_MASS, cosine[POLES], drag[POLES];
    force -= CART_FRICTION * ((state[1] > 0) - (state[1] < 0));
    for (int i = 0; i < POLES; i++) {
        double sine, spin = state[3 + 2 * i], moment = pole_mass[i] * half_length[i];
        sine_and_cosine(state[2 + 2 * i], &sine, &cosine[i]);
        drag[i] = HINGE_FRICTION * spin / moment - GRAVITY * sine;
        force += moment * spin * spin * sine + 0.75 * pole_mass[i] * cosine[i] * drag[i];
        mass += pole_mass[i] * (1 - 0.75 * cosine[i] * cosine[i]);
    }
    rates[0] = state[1];
    rates[1] = force / mass;
    for (int i = 0; i < POLES; i++) {
        rates[2 + 2 * i] = state[3 + 2 * i];
        rates[3 + 2 * i] = -0.75 * (rates[1] * cosine[i] + drag[i]) / half_length[i];
    }
}

/* One step of the classical Runge-Kutta method. */
static void advance(double *state, double force) {
    static const double reach[] = {0, 0.5, 0.5, 1}, weight[] = {1, 2, 2, 1};
    double rates[STATE_SIZE] = {0}, sum[STATE_SIZE] = {0}, probe[STATE_SIZE];
    for (int stage = 0; stage < 4; stage++) {
        for (int i = 0; i < STATE_SIZE; i++)
            probe[i] = state[i] + reach[stage] * TIME_STEP * rates[i];
        find_rates(probe, force, rates);
        for (int i = 0; i < STATE_SIZE; i++)
            sum[i] += weight[stage] * rates[i];
    }
    for (int i = 0; i < STATE_SIZE; i++)
        state[i] += TIME_STEP / 6 * sum[i];
}

static bool is_within(double value, double limit) {
    return value >= -limit && value <= limit;
}

static int count_balanced_steps(ql_policy *policy) {
    double state[STATE_SIZE] = {[2] = FIRST_LEAN};
    for (int steps = 0; steps < GOAL_STEPS; steps++) {
        double seen[STATE_SIZE], push;
        for (int i = 0; i < STATE_SIZE; i++)
            seen[i] = state[i] / usual_size[i];
        ql_policy_run(policy, seen, &push);
        advance(state, GREATEST_FORCE * push);
        advance(state, GREATEST_FORCE * push);
        if (!is_within(state[0], TRACK_END) || !is_within(state[2], FALLEN) || !is_within(state[4], FALLEN))
            return steps;
    }
    return GOAL_STEPS;
}

int quadlink_fitness(const double *x, size_t count, double *values);

/* `x` holds the weights. The shape comes from the job, so its hidden layers can change without a new build.
 */
int quadlink_fitness(const double *x, size_t count, double *values) {
    ql_policy *policy;
    if (ql_policy_new(getenv("QL_SHAPE_policy"), x, count, &policy) != QL_OK) {
        fprintf(stderr, "%s\n", ql_error_text());
        return 1;
    }
    bool fits = ql_policy_input_count(policy) == STATE_SIZE && ql_policy_output_count(policy) == 1;
    if (fits)
        values[0] = count_balanced_steps(policy);
    else
        fprintf(stderr, "the network must have %d inputs and 1 output\n", STATE_SIZE);
    ql_policy_free(policy);
    return !fits;
}
