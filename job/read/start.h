/* `search.start`: a table or a list of candidates to try first. */
#ifndef JOB_READ_START_H
#define JOB_READ_START_H

#include <quadlink/internal/job.h>

extern const ql_setting ql_start_settings[];

/* On the root, once the method has been read. Fills in the method's `start`, and the job's `start_note`. */
ql_status ql_start_read(ql_job *job);
/* The key of a checked job that holds the table's path; NULL if there is none. */
const char *ql_start_key(const ql_job *job);

/* A row of the table, as much of it as choosing needs. */
typedef struct {
    size_t number;      /* among the rows, from 0 */
    uint64_t digest[2]; /* of its genome */
    double violation;   /* infinite if its values are not all given, as a failure's are not */
    bool guess;         /* nobody has scored it yet */
    size_t width;
    double *costs; /* its objectives, turned so that less is better */
} ql_start_row;

/* Leaves out repeats, moves the guesses to the front and then the best `room` other rows, best first, and
 * gives the number of distinct ones. */
size_t ql_start_choose(ql_start_row *rows, size_t count, size_t room, size_t *guesses);

#endif
