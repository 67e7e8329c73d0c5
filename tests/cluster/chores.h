/* A service for testing watched tasks, and a check of the events that they give. A chore sleeps in equal
 * stages, sends the number of each stage as progress, and answers with its id. */
#ifndef TESTS_CLUSTER_CHORES_H
#define TESTS_CLUSTER_CHORES_H

#include <quadlink/internal/farm.h>

enum { MOST_CHORES = 4096, MOST_CHORE_HOSTS = 64, CHORE_CORES_PER_NODE = 2, CHORE_BULK = 256 << 10 };
/* Longer than any test: such a chore must be cancelled. */
#define ENDLESS (1000000 * QL_SECOND)

typedef struct {
    ql_time work;
    uint32_t stages; /* with 0 it sends no progress */
    bool asks;       /* if it is watched, it first puts two questions to the master */
    bool bulky;      /* each stage's progress takes CHORE_BULK bytes, and waits for room */
    /* It works inside ql_blocking, on the real clock. Its work is then none, or lasts until it is cancelled.
     */
    bool blocks;
} chore_input;

typedef struct {
    chore_input input;
    ql_task task;

    /* What the nodes saw. */
    atomic_int runs, interruptions, bulk_sent;
    atomic_int running_on; /* 1 + the host of its latest run, or 0 once that has ended */
    _Atomic uint64_t gpus;

    /* What the master saw. */
    bool started, ended, cancelled;
    ql_task_event ending;
    uint32_t losses, losses_of_host, losses_when_submitted, stages_seen;
    int host;
    ql_time started_at, ended_at;
} chore;

typedef struct {
    ql_needs offers[MOST_CHORE_HOSTS]; /* set by the test */
    chore list[MOST_CHORES];           /* by id */
    size_t submitted, ended, cancel_calls;
    atomic_int peak_cores[MOST_CHORE_HOSTS];
    atomic_int gpu_faults; /* a GPU had two users, or a chore got the wrong GPUs */
    atomic_int answers, wrong_answers;
    atomic_int longest_call;             /* in tasks */
    bool said_lost[MOST_CHORE_HOSTS];    /* a LOST said that the host went */
    bool left_running[MOST_CHORE_HOSTS]; /* a chore was still running there after its CANCELLED */
} chore_book;

extern const ql_service chore_service;
/* The tests zero it before each run. */
extern chore_book chores;

/* Gives the task the next id, and its input. */
ql_status submit_chore(ql_farm *farm, ql_task task, chore_input input);
ql_status cancel_chore(ql_farm *farm, size_t id);
/* Collects once, and fails if an event breaks the farm's rules. */
ql_status collect_chores(ql_farm *farm, ql_time deadline);
/* Collects until all have ended. */
ql_status finish_chores(ql_farm *farm, ql_time deadline);
/* Collects until the deadline. */
ql_status follow_chores(ql_farm *farm, ql_time deadline);

#endif
