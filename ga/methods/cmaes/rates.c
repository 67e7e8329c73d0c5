#include "methods/cmaes/rates.h"

#include <math.h>
#include <quadlink/internal/maths.h>
#include <stdbool.h>

static double raw_weight(const ql_rates *rates, size_t rank) {
    bool counts = rank < rates->parents || 2 * rank >= rates->population;
    return counts ? rates->middle - ql_log((double)rank + 1) : 0;
}

double ql_rank_weight(const ql_rates *rates, size_t rank) {
    return raw_weight(rates, rank) / (rank < rates->parents ? rates->better_sum : rates->worse_sum);
}

/* `freedom` is the numbers that are learnt, for each dimension. */
static ql_covariance_rates covariance_rates(const ql_rates *rates, double n, double freedom,
                                            double worse_mass) {
    double mass = rates->mass, population = (double)rates->population;
    double one = 1 / (2 * (freedom + 1) * ql_pow(n + 1, 0.75) + mass / 2);
    double many = fmin(1 - one, one * (mass + 1 / mass - 2 + population / (2 * population + 10)));
    return (ql_covariance_rates){.path = sqrt(mass * one) / 2,
                                 .along_path = one,
                                 .better = many,
                                 .worse = many * fmin(1 + one / many, 1 + 2 * worse_mass / (mass + 2))};
}

ql_rates ql_rates_for(size_t dimension, size_t population, size_t successes) {
    ql_rates rates = {.population = population,
                      .parents = successes < population / 2 ? successes : population / 2,
                      .middle = ql_log(((double)population + 1) / 2)};
    double n = (double)dimension, better_squares = 0, worse_squares = 0;
    for (size_t rank = 0; rank < population; rank++) {
        double weight = raw_weight(&rates, rank);
        *(weight > 0 ? &rates.better_sum : &rates.worse_sum) += fabs(weight);
        *(weight > 0 ? &better_squares : &worse_squares) += weight * weight;
    }
    double worse_mass = rates.worse_sum * rates.worse_sum / worse_squares;
    rates.mass = rates.better_sum * rates.better_sum / better_squares;
    rates.step_path = (rates.mass + 2) / (n + rates.mass + 5);
    rates.step_damping = 1 + rates.step_path + 2 * fmax(0, sqrt((rates.mass - 1) / (n + 1)) - 1);
    rates.scale = covariance_rates(&rates, n, 1, worse_mass);
    rates.shape = covariance_rates(&rates, n, (n + 1) / 2, worse_mass);
    rates.decomposition_gap = 1 / (2 * n * (rates.shape.along_path + rates.shape.better));
    return rates;
}
