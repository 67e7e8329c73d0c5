"""deap_sphere.py GENES POPULATION GENERATIONS: DEAP's simple GA on the sphere.
Prints its evaluations and its best."""
import array
import math
import random
import sys

from deap import algorithms, base, creator, tools

genes, size, generations = map(int, sys.argv[1:])
random.seed(1)
creator.create("Lowest", base.Fitness, weights=(-1.0,))
creator.create("Genome", array.array, typecode="d", fitness=creator.Lowest)
toolbox = base.Toolbox()
toolbox.register("evaluate", lambda genome: (math.hypot(*genome) ** 2,))
toolbox.register("mate", tools.cxUniform, indpb=0.5)
toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.3, indpb=1 / genes)
toolbox.register("select", tools.selTournament, tournsize=4)
members = [creator.Genome(random.uniform(-5.12, 5.12) for _ in range(genes)) for _ in range(size)]
members, log = algorithms.eaSimple(members, toolbox, 1, 1, generations, verbose=False)
print(sum(log.select("nevals")), min(member.fitness.values[0] for member in members))
