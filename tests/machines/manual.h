/* The commands that docs/clusters.md prints, so that the tests run those very lines. */
#ifndef TESTS_MACHINES_MANUAL_H
#define TESTS_MACHINES_MANUAL_H

#include "cli/program.h"

/* The page's text from `start` up to `end`. Fails unless `start` is there exactly once. It lasts until the
 * next call. */
const char *manual_text(const char *start, const char *end);
/* The command in the row of the first table that is so labelled. It lasts as long. */
const char *manual_command(const char *label);
/* That command's words before "quadlink". They last until this is called again. */
const char *const *manual_launcher(const char *label);

/* Gives a line to the shell, with quadlink on the PATH. */
__attribute__((format(printf, 1, 2))) program *type_line(const char *format, ...);
/* For lines that name no folder: there must be exactly one run under runs/, which becomes "run". */
void take_only_run(void);

#endif
