/* The tests of a program that starts several copies of one command, as srun and mpirun do. */
#ifndef TESTS_CLUSTER_STEPS_H
#define TESTS_CLUSTER_STEPS_H

typedef struct {
    const char *const *command;  /* starts four tasks */
    const char *const *tolerant; /* the same, and lets the others outlive one that dies */
    int status_after_kill;       /* of `tolerant`, when a task was killed and the root then interrupted */
    const char *rank_variable;
} step_starter;

/* Gives the status for main. */
int run_step_tests(const step_starter *tested);

#endif
