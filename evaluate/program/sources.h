/* Which files a program's fitness depends on, as far as can be known without running it. */
#ifndef EVALUATE_PROGRAM_SOURCES_H
#define EVALUATE_PROGRAM_SOURCES_H

#include "program/runner.h"

/* Visits the scripts and executables that the shell command names. Relative paths start from `folder`, and
 * are passed over if that is NULL. */
ql_status ql_visit_scripts(const ql_program *program, const char *folder, ql_source_visitor *visit,
                           void *context);

/* Both take a ql_program. The first visits its `files` and templates, and the second also the scripts and
 * executables that its shell command names. */
ql_status ql_visit_files(const ql_problem *problem, ql_source_visitor *visit, void *context);
ql_status ql_visit_files_and_scripts(const ql_problem *problem, ql_source_visitor *visit, void *context);

/* Whether an earlier run of a program made the file. */
bool ql_is_written_by_program(const char *path);

#endif
