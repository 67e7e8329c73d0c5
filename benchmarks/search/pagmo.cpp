// pagmo GENES POPULATION GENERATIONS: pagmo's differential evolution on the sphere. Prints its evaluations
// and its best.
#include <pagmo/algorithms/de.hpp>
#include <pagmo/population.hpp>
#include <pagmo/problem.hpp>

#include <cstdio>
#include <cstdlib>

struct Sphere {
    size_t genes = 1;

    pagmo::vector_double fitness(const pagmo::vector_double &values) const {
        double sum = 0;
        for (double value : values)
            sum += value * value;
        return {sum};
    }

    std::pair<pagmo::vector_double, pagmo::vector_double> get_bounds() const {
        return {pagmo::vector_double(genes, -5.12), pagmo::vector_double(genes, 5.12)};
    }
};

int main(int count, char **words) {
    if (count != 4)
        return 2;
    pagmo::population members(Sphere{std::strtoul(words[1], nullptr, 10)},
                              std::strtoul(words[2], nullptr, 10), 1);
    // Its defaults, whose exponential crossover is the quickest, with no tolerance that could end it early.
    pagmo::de search(static_cast<unsigned>(std::atoi(words[3])), 0.8, 0.9, 2, 0, 0, 1);
    members = search.evolve(members);
    std::printf("%llu %g\n", members.get_problem().get_fevals(), members.champion_f()[0]);
}
