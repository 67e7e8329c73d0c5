/* The tests of a program that starts several copies of one command, as srun and mpirun do. */
#ifndef TESTS_CLUSTER_STEPS_H
#define TESTS_CLUSTER_STEPS_H

typedef struct {
    const char *label; /* of the manual's line for it, which starts four tasks */
    const char *rank_variable;
} step_starter;

/* Both give the status for main. The second also runs the first's tests. */
int run_step_tests(const step_starter *tested);
int run_mpirun_tests(const char *rank_variable, int status_after_ctrl_c);

/* Runs four candidates with the manual's line, and checks that each x scores `ranks` times x. */
void check_solver(const char *fitness, int ranks);

#endif
