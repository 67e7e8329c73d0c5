"""The limits of docs/limits.md, and the sizes that only the memory limits."""

from collections.abc import Callable
from typing import NamedTuple

import inputs as make
from inputs import Command, job, listed, network, plan, reals

MIB, GIB = 1 << 20, 1 << 30
ABSURD = 10**30
GENES = 1 << 24
NO_ROOM = "of memory, and this machine offers"


class Case(NamedTuple):
    name: str
    prepare: Callable[[int], Command]
    works: int | None  # a size that must work
    refused: tuple[int, ...]
    message: str  # part of a refusal
    slow: bool = False  # to work
    slow_to_refuse: bool = False  # or to prepare for that
    cap_gib: float = 2  # of address space, which stacks reserve far more of than they touch
    status: int | None = None  # of a refusal, if it is not that of bad input


def limit(name: str, most: int, message: str, prepare: Callable[[int], Command], absurd: int = ABSURD,
          slow: bool = False, slow_to_refuse: bool = False, cap_gib: float = 2,
          status: int | None = None) -> Case:
    return Case(name, prepare, most, (most + 1, absurd), message, slow, slow_to_refuse, cap_gib, status)


def search_key(key: str, most: int, message: str, others: str = "population: 4", slow: bool = False) -> Case:
    return limit(f"search.{key}", most, message, lambda n: job(search=f"{others}, {key}: {n}"), slow=slow)


def memory(name: str, works: int | None, refused: int, prepare: Callable[[int], Command],
           slow_to_refuse: bool = False) -> Case:
    return Case(f"memory for {name}", prepare, works, (refused,), NO_ROOM, True, slow_to_refuse, cap_gib=1)


def stored(name: str, works: int, refused: int, prepare: Callable[[int], Command]) -> Case:
    """The refused job is under 1 MiB as it is typed."""
    return Case(f"a stored job of {name}", lambda n: make.resumed(prepare(n)), works, (refused,),
                "with its defaults, this is larger than the limit of 1 MiB", slow=True)


def probe(name: str, most: int, message: str) -> Case:
    return limit(f"C: {name}", most, message, lambda n: ["limits_probe", name, str(n)], absurd=(1 << 31) - 1,
                 slow=True, cap_gib=6)


JOBS = [
    limit("bytes of YAML", MIB, "limit of 1 MiB", make.padded_job, absurd=1 << 40),
    stored("parameters", 40000, 55000, lambda n: job(listed("p#: {bits: 1}", n, ","))),
    stored("reals", 12000, 40000, lambda n: job(listed("p#: {real: [0,1]}", n, ","))),
    stored("choices", 140000, 160000, lambda n: job(f"c: {{choice: [{listed('#', n, ',')}]}}")),
    Case("an endless job", lambda n: ["quadlink", "run", "/dev/zero"], None, (1,), "limit of 1 MiB"),
    Case("levels of YAML", lambda n: make.run("a: " + "[" * (n - 1) + "]" * (n - 1)), None, (33, 500000),
         "limit of 32 levels"),
    Case("levels of --set", lambda n: job(flags=["--set", "a." * n + "a=1"]), None, (32, 50000),
         "limit of 32 levels"),
    Case("levels of aliases", make.aliases, None, (7, 10000), "limit of 1 MiB"),
    limit("reals", GENES, "16777216", lambda n: job(reals(n), search="population: 2"), slow=True, cap_gib=6),
    limit("bits", GENES, "16777216", lambda n: job(f"x: {{bits: {n}}}"), slow=True, cap_gib=6),
    limit("items of a permutation", GENES, "16777216",
          lambda n: job(f"x: {{permutation: {n}}}", search="population: 2"), slow=True, cap_gib=6),
    limit("length of a sequence", GENES - 1, "16777215",
          lambda n: job(f"x: {{sequence: AB, length: [1, {n}]}}"), slow=True, cap_gib=6),
    Case("values of all parameters", lambda n: job(listed(f"p#: {{bits: {n // 97}}}", 97)), None,
         (GENES + 1, 97 * GENES), "16777216"),
    limit("an integer", 10**15, "1000000000000000", lambda n: job(f"x: {{integer: [-{n}, {n}]}}")),
    limit("Gray bits", 32, "32", lambda n: job(f"x: {{real: [0, 1], encoding: gray:{n}}}")),
    limit("letters of an alphabet", 256, "limit of 256 letters", make.alphabet, absurd=40000),
    limit("search.seed", 2**53 - 1, "9007199254740991", lambda n: job(flags=["--seed", str(n)])),
    Case("search.population", lambda n: job(search=f"population: {n}"), None, (10**9 + 1, ABSURD),
         "1000000000"),
    search_key("tournament_size", 1000, "1000"),
    search_key("mutation_octaves", 52, "52"),
    search_key("local_generations", 10**6, "1000000", slow=True),
    limit("search.migrants", 10**9, "1000000000",
          lambda n: job(search=f"population: 4, model: islands, migration_interval: 1, migrants: {n}",
                        flags=["--topology", "ring:256"])),
    search_key("doublings", 20, "20", "method: cmaes"),
    limit("search.front_size", 100000, "100000",
          lambda n: job(reals(2), "builtin: zdt1", f"population: 4, front_size: {n}")),
    limit("values of a full covariance", 1000, "limited to 1000 values",
          lambda n: job(reals(n), search="method: cmaes, covariance: full"), absurd=GENES, slow=True),
    limit("stop.generations", 10**15, "1000000000000000",
          lambda n: job(flags=["--set", f"stop={{generations: {n}, evaluations: 8}}"])),
    limit("days of a duration", 106751, "292 years", lambda n: job(flags=["--set", f"stop.time={n}d"])),
]

PROGRAMS = [
    limit("objectives", 4096, "limit of 4096", lambda n: make.values("objectives", n), absurd=50000,
          slow=True, cap_gib=4),
    limit("constraints", 4096, "limit of 4096", lambda n: make.values("constraints", n), absurd=100000,
          slow=True),
    limit("bytes of a command", 100000, "limit of 100000 bytes",
          lambda n: make.checked(f"command: echo RESULT {'1':0>{n - 12}}"), absurd=1000000),
    limit("bytes of an answer", MIB, "limit of 1 MiB", make.long_answer, absurd=64 * MIB, status=1),
    Case("a parameter too long for the environment", lambda n: job(reals(n), "command: echo RESULT 1"),
         100000, (), "", True),
    limit("fitness.cores", 4096, "4096", lambda n: make.checked(f"command: echo RESULT 1, cores: {n}")),
    limit("fitness.retries", 1000, "1000",
          lambda n: make.checked(f"command: 'test $QL_RETRY = {n} && echo RESULT 1', retries: {n}"),
          slow=True),
    limit("bytes of fitness.files", 512 * MIB, "limit of 512 MiB", make.travelling_file, absurd=1 << 40,
          slow=True, cap_gib=6),
]

PLACEMENT = [
    limit("nodes of a tree", 65536, "limit of 65536", lambda n: job(flags=["--topology", f"tree:{n}"]),
          slow=True, cap_gib=256),
    Case("nodes of a chain", lambda n: job(search="population: 4096", flags=["--topology", f"chain:{n}"]),
         4096, (65537,), "limit of 65536", slow=True, cap_gib=16),
    Case("nodes of a list of links", make.chain_of_links, 50000, (65537,), "1 MiB"),
    limit("simulated nodes", 65536, "65536",
          lambda n: job(flags=["--topology", f"tree:{n}", "--machine", "gigabit"]), slow=True, cap_gib=256),
    limit("dimensions of a hypercube", 4, "4", lambda n: job(flags=["--topology", f"hypercube:{n}"])),
    limit("threads", 1024, "1024", lambda n: job(flags=["--threads", str(n)]), slow=True, cap_gib=16),
    # Few machines can start 4,096. The test cluster/many_hosts has that many on the modelled network.
    Case("hosts", lambda n: job(flags=["--hosts", str(n), "--threads", "1"]), 512, (4097, 200000), "4096", slow=True,
         cap_gib=4),
    Case("hosts of a topology", lambda n: job(rest=f"topology: {{hosts: [{listed('{}', n)}]}}"), None,
         (4097, 200000), "limit of 4096"),
    limit("days of topology.timeout", 30, "30d",
          lambda n: job(flags=["--hosts", "2", "--set", f"topology.timeout={n}d"]), absurd=100000),
    limit("rows of a sweep", 1000, "1000", absurd=5000, slow=True,
          prepare=lambda n: make.sweep("--nodes", "1", "--machine", "gigabit", "--vary",
                                       f"search.seed={listed('#', n, ',')}")),
    limit("repeats of a sweep", 1000, "1000", lambda n: make.sweep("--nodes", "1", "--repeats", str(n)),
          slow=True),
    limit("keys of a sweep", 8, "at most 8 keys", absurd=1000,
          prepare=lambda n: make.sweep("--nodes", "1", *make.varied(
              [f"parameters.p{i}.bits=1" for i in range(n)], n))),
]

TABLES = [
    # Each hidden unit brings three weights, and the output has a bias.
    limit("weights of a network", (GENES - 1) // 3, "16777216", slow=True, cap_gib=8,
          prepare=lambda n: network(f"data: parity:1, hidden: [{n}]", "population: 1, steps: 1")),
    Case("layers", lambda n: make.predicting(network(f"data: parity:1, hidden: [{listed('1', n, ',')}]",
                                                     "population: 2, steps: 2")), 300000, (), "", True),
    limit("encdec", 4096, "4096", lambda n: network(f"data: encdec:{n}"), slow=True),
    limit("parity", 20, "20", lambda n: network(f"data: parity:{n}"), slow=True),
    limit("count", 20, "20", lambda n: network(f"data: count:{n}"), slow=True),
    limit("compare", 10, "10", lambda n: network(f"data: compare:{n}"), slow=True),
    limit("shards", 65536, "65536", lambda n: network("data: parity:17", f"method: gd, shards: {n}"),
          slow=True),
    limit("bytes of a cell", MIB, "limit of 1 MiB", make.long_cell, absurd=20 * MIB),
    limit("columns", MIB, "limit of 1048576 columns", make.wide_table, absurd=4 * MIB, slow=True,
          slow_to_refuse=True, cap_gib=4),
    limit("classes", 1000, "limit of 1,000 classes", make.classes, absurd=50000),
    limit("exponent of a cell", 140, "limit of 1e140", lambda n: make.table_with_cell(f"1e{n}"), absurd=308),
    Case("bytes of a table", make.hollow_table, None, (GIB, 1 << 40), "larger than the limit"),
    Case("an endless table", lambda n: ["quadlink", "train", "/dev/zero", "--target", "y"], None, (1,),
         "larger than the limit", slow_to_refuse=True),
    limit("bytes of a model", GIB, "limit of 1024 MiB", make.padded_model, absurd=1 << 40, slow=True,
          slow_to_refuse=True, cap_gib=6),
    Case("levels of a model", lambda n: make.model(n, "[" * n), None, (MIB,), "depth"),
]

PLANS = [
    limit("plan: population", 4096, "4096", lambda n: plan(population=n, offspring=4096), slow=True,
          cap_gib=6),
    limit("plan: offspring", 10**6, "1000000", lambda n: plan(offspring=n), slow=True),
    limit("plan: processors", 65536, "65536", lambda n: plan(step="time: 1s, parallel: 65536", processors=n),
          slow=True),
    limit("plan: steps", 64, "at most 64 steps", plan, absurd=50000),
    limit("plan: repeats", 100000, "100000", lambda n: plan(repeats=n), slow=True),
    limit("plan: bytes of a name", 100, "at most 100 bytes",
          lambda n: plan(step=f"time: 1s, name: {'n' * n}"),
          absurd=10**6),
    limit("plan: offspring of 64 steps", 10**6 // 64, "limit of 1000000", lambda n: plan(64, offspring=n),
          absurd=10**6, slow=True),
    limit("plan: offspring 1,000 wide", 5000, "limit of 5000000", absurd=10**6, slow=True,
          prepare=lambda n: plan(step="time: 1s, parallel: 1000", processors=1000, offspring=n)),
    limit("plan: repeats of 1,000 offspring", 20000, "limit of 20000000",
          lambda n: plan(offspring=1000, repeats=n), absurd=100000, slow=True),
    limit("plan: repeats of 100,000 rows", 5000, "limit of 500000000", absurd=100000, slow=True,
          prepare=lambda n: plan(step="time: 1s, parallel: 1000", processors=1000, offspring=100, repeats=n)),
    limit("plan: years", 290, "limit of 290 years", lambda n: plan(step="time: 365d", offspring=n),
          absurd=10**5),
    limit("plan: cases", 64, "1 to 64 combinations", absurd=5000,
          prepare=lambda n: plan(flags=["--vary", f"seed={listed('#', n, ',')}"])),
    limit("plan: varied keys", 6, "at most 6 keys", absurd=64,
          prepare=lambda n: plan(64, flags=make.varied([f"steps.{i + 1}.time=2s" for i in range(n)], n))),
]

CALLS = [
    probe("message", GIB, "1 GiB"),
    probe("object", GIB, "1 GiB"),
    probe("broadcast", GIB - 16, "limit"),
    probe("stack", GIB, "1 GiB"),
]

MEMORY = [
    memory("a population", 10**6, 10**9, lambda n: job(search=f"population: {n}")),
    memory("a population of long genomes", 100, 10**9,
           lambda n: job(reals(10**5), search=f"population: {n}")),
    memory("islands", 16, 256, lambda n: job(reals(1000), search="population: 1000, model: islands",
                                             flags=["--topology", f"ring:{n}"])),
    memory("a front", 100, 100000, lambda n: job(reals(10**4), "builtin: zdt1", f"front_size: {n}")),
    memory("two layers", 1000, GENES,
           lambda n: network(f"data: parity:2, hidden: [{n}, {n}]", "population: 2")),
    memory("categories", 1000, 20000, make.many_labels, slow_to_refuse=True),
    Case("least squares on a wide table", lambda n: make.wide_table(n, 1000, []), 20000, (), "", slow=True),
]

CASES = JOBS + PROGRAMS + PLACEMENT + TABLES + PLANS + CALLS + MEMORY
