/* A job that has been read and checked: a problem, a method, when to stop, and where to run. */
#ifndef JOB_READ_JOB_H
#define JOB_READ_JOB_H

#include <quadlink/internal/method.h>
#include <quadlink/topology.h>

/* Whichever comes first. An absent rule is -1, or NAN for `fitness`. */
typedef struct {
    int64_t generations, evaluations, stall, time_ns;
    double fitness; /* with the user's sign */
    bool solved;
} ql_stop_rules;

typedef struct ql_job {
    ql_yaml *document; /* with every default filled in; the rest borrows from it */
    bool trains_network;
    ql_problem *problem;
    ql_method *method;
    ql_stop_rules stop;
    ql_topology *topology; /* NULL after ql_job_decode */
} ql_job;

/* All that a node needs in order to make and score candidates. Decoding opens no file and keeps no pointer into
 * the reader. */
ql_status ql_job_encode(const ql_job *job, ql_writer *out);
ql_status ql_job_decode(ql_reader *in, ql_job **job);
/* Accepts NULL. */
void ql_job_free(ql_job *job);

#endif
