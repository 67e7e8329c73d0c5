// galib GENES POPULATION GENERATIONS: GAlib's simple GA on the sphere. Prints its evaluations and its best.
#include <ga/GASimpleGA.h>
#include <ga/ga.h>

#include <cstdio>
#include <cstdlib>

// The plain array genome is GAlib's quickest: GARealGenome consults an allele set for each gene.
using Genome = GA1DArrayGenome<float>;
static const float BOUND = 5.12F;
static long evaluations;

static float sphere(GAGenome &genome) {
    Genome &genes = static_cast<Genome &>(genome);
    float sum = 0;
    for (int i = 0; i < genes.length(); i++)
        sum += genes.gene(i) * genes.gene(i);
    evaluations++;
    return sum;
}

static void draw(GAGenome &genome) {
    Genome &genes = static_cast<Genome &>(genome);
    for (int i = 0; i < genes.length(); i++)
        genes.gene(i, GARandomFloat(-BOUND, BOUND));
}

// Exactly one gene a child, which spares it a random number for each of the others.
static int mutate(GAGenome &genome, float) {
    Genome &genes = static_cast<Genome &>(genome);
    int site = GARandomInt(0, genes.length() - 1);
    genes.gene(site, GAMax(-BOUND, GAMin(BOUND, genes.gene(site) + GAGaussianFloat(0.3F))));
    return 1;
}

int main(int count, char **words) {
    if (count != 4)
        return 2;
    GARandomSeed(1);
    Genome genome(static_cast<unsigned>(std::atoi(words[1])), sphere);
    genome.initializer(draw);
    genome.mutator(mutate);
    genome.crossover(Genome::UniformCrossover);
    GASimpleGA search(genome);
    search.minimize();
    search.scaling(GANoScaling());
    search.selector(GATournamentSelector());
    search.populationSize(static_cast<unsigned>(std::atoi(words[2])));
    search.nGenerations(static_cast<unsigned>(std::atoi(words[3])));
    search.pCrossover(1);
    search.scoreFrequency(0);
    search.evolve();
    std::printf("%ld %g\n", evaluations, search.statistics().bestIndividual().score());
}
