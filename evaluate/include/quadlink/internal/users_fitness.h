/* What a run needs from a fitness besides evaluations, which matters where that is the user's own code. Every
 * call accepts any problem, and does nothing for one that has no use for it. */
#ifndef QUADLINK_INTERNAL_USERS_FITNESS_H
#define QUADLINK_INTERNAL_USERS_FITNESS_H

#include <quadlink/internal/evaluation.h>

/* The columns with which evaluations.csv begins. No parameter or value may take one's name. */
#define QL_EVALUATION_COLUMNS "id,parents,generation,node,status,seconds"

bool ql_is_evaluation_column(const char *name);

typedef struct {
    int (*function)(const double *x, size_t count, uint32_t seed, double *values, void *context);
    void *context;
} ql_fitness_callback;

/* ql_problem_read looks only at the job's text. One of these two completes the problem. */
/* On the root: reads the `files`, tries the library, or takes the callback. */
ql_status ql_fitness_gather(ql_problem *problem, const ql_fitness_callback *callback);
/* On any host: takes what ql_fitness_encode wrote, and keeps no pointer into the reader. */
ql_status ql_fitness_decode(ql_problem *problem, ql_reader *in);
void ql_fitness_encode(const ql_problem *problem, ql_writer *out);

/* On the root, before each run: takes the files that it watches as they are now. QL_INVALID if the
 * user's code plainly misspells a parameter. */
ql_status ql_fitness_renew(ql_problem *problem);

/* Whether evaluations run the user's code, which may block or crash. */
bool ql_fitness_is_users(const ql_problem *problem);
/* What one evaluation uses, or the least that any of its steps does. */
int ql_fitness_cores(const ql_problem *problem);
int ql_fitness_gpus(const ql_problem *problem);
/* Whether it, or any of its steps, uses a GPU. */
bool ql_fitness_uses_gpus(const ql_problem *problem);
/* The most descriptors that one node holds at once. */
int ql_fitness_descriptors(const ql_problem *problem);
/* Whether it can run only on the root. */
bool ql_fitness_is_callback(const ql_problem *problem);
/* Appends the lines with which a run describes the fitness before it starts. */
void ql_fitness_describe(const ql_problem *problem, ql_writer *out);

/* A file that the fitness is known to depend on. */
typedef struct {
    const char *key;  /* of `fitness`, that names it */
    const char *name; /* stays the same if the job's folder moves */
    const char *path; /* NULL for one of the `files`, which has been read already */
    const void *data;
    size_t size;
    bool written; /* by the program itself */
} ql_fitness_source;

typedef ql_status ql_source_visitor(const ql_fitness_source *source, void *context);
ql_status ql_fitness_visit_sources(const ql_problem *problem, ql_source_visitor *visit, void *context);

/* A further file that the program has been seen to read. The list grows during a run. */
typedef struct {
    const char *name; /* relative to the job's folder */
    uint64_t fingerprint;
    bool written; /* it has turned out to be the program's own */
} ql_fitness_read;

typedef ql_status ql_read_visitor(const ql_fitness_read *read, void *context);
ql_status ql_fitness_visit_reads(const ql_problem *problem, ql_read_visitor *visit, void *context);
/* A number that changes whenever the list does. */
uint64_t ql_fitness_reads_edition(const ql_problem *problem);
/* These carry the list from a host to the root. */
void ql_fitness_put_reads(const ql_problem *problem, ql_writer *out);
ql_status ql_fitness_merge_reads(const ql_problem *problem, ql_reader *in);
/* Whether the files in such a list are here as they were then. It may take long. */
bool ql_fitness_reads_are_unchanged(const ql_problem *problem, ql_reader in);
/* Adds a file that was read before the run was resumed, as it is now, unless it has gone. */
ql_status ql_fitness_recall_read(const ql_problem *problem, const char *name);

/* Lets `quadlink check` show what passes between a node and its program. The bytes come in pieces of any
 * size, inside ql_blocking. */
typedef enum {
    QL_HEARD_SETTING,
    QL_HEARD_INPUT,
    QL_HEARD_OUTPUT,
    QL_HEARD_ERRORS,
    QL_HEARD_REMARK,
    QL_HEARD_DECK,
    QL_HEARD_MATCH
} ql_heard;
typedef struct {
    void (*hear)(ql_heard kind, const char *text, size_t size, void *context);
    void *context;
} ql_listener;

/* `workspace` is what the problem's `open` gave. */
void ql_fitness_listen(const ql_problem *problem, void *workspace, ql_listener listener);

/* Call it before ql_fitness_renew. A program then runs in a private folder whatever its keys say, nothing
 * that it writes there reaches the job's folder, and nothing is kept. */
void ql_fitness_detach(ql_problem *problem);
/* Inside ql_blocking: ends such a program, and puts what it wrote in the folder, with its scratch files and
 * its copy of `files`. */
ql_status ql_fitness_leave_files(const ql_problem *problem, void *workspace, const char *folder);
/* The caller puts these there. A folder that has the first is never one of a job's `files`. */
#define QL_LEFT_OUTPUT_FILE "quadlink.stdout"
#define QL_LEFT_ERRORS_FILE "quadlink.stderr"

#endif
