/* The jobs that the clusters run, from job.yaml into the folder "run". They have no end of their own, so no
 * fault can come too late, however busy the machine is. */
#ifndef TESTS_CLUSTER_RUNS_H
#define TESTS_CLUSTER_RUNS_H

#include "lab.h"

#define ENDLESS "stop: {generations: 1e9}\n"
#define FUNCTION_JOB                                                                                         \
    "parameters: {x: {real: [-5, 5], count: 40}}\nfitness: {builtin: rastrigin, cost: 500us}\n"              \
    "search: {population: 48, seed: 5, crossover_rate: 0.3}\n" ENDLESS
/* For lines that take no flags. Every node gets some of its work. */
#define BRIEF_JOB                                                                                            \
    "parameters: {x: {real: [-5, 5], count: 40}}\nfitness: {builtin: rastrigin, cost: 500us}\n"              \
    "search: {population: 48, seed: 5, shares: equal}\nstop: {generations: 6}\n"
#define NETWORK_JOB                                                                                          \
    "network: {data: '" SOURCE_FOLDER "/examples/fruit.csv', target: fruit, ignore: [id], hidden: [4]}\n"    \
    "search: {method: memetic, population: 16, steps: 5, seed: 5}\n" ENDLESS

/* Frequent checkpoints put each generation in history.csv soon after it ends. */
#define WATCHED "--threads", "1", "--checkpoint-every", "20ms"
#define RUN "run", "job.yaml", "--out", "run", WATCHED
#define BRIEFLY "--set", "stop.generations=6"
/* A chain of four machines, in which lab1 and lab2 are interior. */
#define OVER_SSH "--ssh", "lab1,lab2,lab3", "--topology", "chain:4"
#define LAB_PORT "7400"
#define LAB_ADDRESS ("tcp://lab0:" LAB_PORT)
#define OPEN "--listen", LAB_ADDRESS, "--key", "lab.key"
#define JOIN "join", LAB_ADDRESS, "--key", "lab.key", "--threads", "1"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = true, SHORT_TIMEOUT_S = 4 };
#define SHORT_TIMEOUT "--set", "topology.timeout=4s"
#else
enum { SANITIZED = false, SHORT_TIMEOUT_S = 2 };
#define SHORT_TIMEOUT "--set", "topology.timeout=2s"
#endif

/* Writes job.yaml, starts a run of it, and waits until generations go by. `options` may be NULL. */
program *start_run(const char *job, const char *const *arguments, const launch_options *options);
/* Waits until some generations have begun and ended. */
void await_generations(void);

/* The hosts that made evaluations in the run's latest sitting. */
int count_working_hosts(void);
int count_nodes(void);

/* Both compare the run with one on a single host, and remove it. The second first takes a run that was
 * stopped to the end of a generation. */
void check_finished_run(void);
void check_stopped_run(int hosts_lost);
/* Lets the run go on a little, and stops it as Ctrl-C does. */
void interrupt_run(program *root);

/* The output of examples/token on ring:8, for 10 laps. */
#define TOKEN "--topology", "ring:8", "--", (BUILD_FOLDER "/examples/token"), "10"
void check_token(const program *launch);

#endif
