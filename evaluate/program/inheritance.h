/* The variables that a program takes over from its host.
 *
 * srun and mpirun tell each task who it is through the environment. A program that read those variables would
 * take itself for that task: linked with MPI, it would join the programs of other candidates in one
 * MPI_COMM_WORLD. So they are withheld, and what the user set for MPI or Slurm is kept. */
#ifndef EVALUATE_PROGRAM_INHERITANCE_H
#define EVALUATE_PROGRAM_INHERITANCE_H

#include <quadlink/internal/codec.h>

/* Appends each as a word. None is one of those that ql_runner_plan sets. */
void ql_put_inherited_variables(ql_writer *plan, bool sets_gpus);

#endif
