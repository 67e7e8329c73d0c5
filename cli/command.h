/* The program's commands. Adding one means a file in commands/ and a line in program.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "flags.h"

#include <quadlink/internal/exit_status.h>

enum { QL_EXIT_DONE, QL_EXIT_FAILED, QL_EXIT_BAD_INPUT };

struct ql_command {
    const char *name;
    const char *operands[QL_OPERAND_LIMIT]; /* their names in the help; every one is required */
    bool repeats_operand;                   /* the last may be given more than once */
    bool takes_program;                     /* in place of operands: a program and its arguments */
    bool may_take_program;                  /* after its operands and flags, and a -- */
    bool runs_job;                          /* so under srun or mpirun only the first task carries it out */
    bool resumes;                           /* its first operand is a run folder to continue */
    const char *summary;                    /* one line, for the list of commands */
    const char *details;                    /* whole lines, for the command's own help */
    const struct poptOption *flags;
    int (*run)(const ql_arguments *arguments); /* gives the exit status */
};

extern const ql_command ql_command_run, ql_command_check, ql_command_train, ql_command_resume,
    ql_command_standby, ql_command_status, ql_command_stop, ql_command_cancel, ql_command_eval,
    ql_command_report, ql_command_compare, ql_command_predict, ql_command_topology, ql_command_launch,
    ql_command_keygen, ql_command_measure, ql_command_join, ql_command_ratio, ql_command_export,
    ql_command_plan;
extern const ql_command ql_command_score;

/* Prints the last failure's text, if `status` is one, and gives the exit status that suits it. */
int ql_exit_status(ql_status status);

int ql_cli_main(int argc, const char **argv);

#endif
