/* Measuring the machine at hand, for simulating more of it. */
#ifndef QUADLINK_INTERNAL_MEASURE_H
#define QUADLINK_INTERNAL_MEASURE_H

#include <quadlink/internal/codec.h>

/* Runs small jobs for about `duration_ns` in all, and appends a machine's file. The link is one to the host
 * that `ssh` names, or with NULL to another process here. */
ql_status ql_measure_machine(const char *ssh, int64_t duration_ns, ql_writer *out);

#endif
