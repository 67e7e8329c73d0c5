/* A sweep in the terminal. */
#ifndef CLI_SHOW_SWEEP_H
#define CLI_SHOW_SWEEP_H

#include <quadlink/internal/ratio.h>

/* A request's progress callback, which writes to stderr. */
void ql_sweep_show_progress(const ql_sweep *sweep, size_t row, size_t done, void *unused);
void ql_sweep_end_progress(void);
/* The table with its plot, and what follows from it. */
void ql_print_sweep(const ql_sweep *sweep);

#endif
