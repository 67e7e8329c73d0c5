/* The keys of a job, section by section. */
#ifndef QUADLINK_INTERNAL_SECTIONS_H
#define QUADLINK_INTERNAL_SECTIONS_H

#include <quadlink/internal/job.h>
#include <quadlink/internal/list.h>

/* The top level. Absent sections are NULL, except `search` and `stop`. */
typedef struct {
    int64_t format;
    ql_yaml *network, *parameters, *fitness, *search, *stop, *topology;
} ql_job_sections;

extern const ql_setting ql_section_settings[]; /* fills ql_job_sections */
extern const ql_setting ql_stop_settings[];    /* fills ql_stop_rules */

typedef struct {
    const char *section; /* the path of the map that holds the keys; "" is the top level */
    const char *when;    /* the kinds or methods that have them; NULL for all */
    const ql_setting *keys;
} ql_key_group;

typedef QL_LIST(ql_key_group) ql_key_groups;

/* Appends every key that a job may have, in the order of docs/reference.md, and then an empty group. Groups
 * of one section may repeat a key, and the reference gives it one row that names them all. */
ql_status ql_job_keys(ql_key_groups *groups);

/* The search methods that a job may name, from 0; NULL past the last. */
const ql_method_type *ql_job_method_at(size_t index);
enum { QL_MOST_METHODS = 64 };
/* Lists all that `search.method` may name, and then NULL. Gives the count of search methods, which the
 * trainers follow. */
size_t ql_job_method_names(const char *names[QL_MOST_METHODS + 1]);

/* Sets a default budget again once the number of islands and `search.parallel` are known. */
ql_status ql_stop_fit_placement(ql_job *job);

/* On the root, once the method and the topology are read: settles `search.parallel`, and records it. */
ql_status ql_parallel_choose(ql_job *job);
/* Does so again once the placement has decided the number of nodes. */
ql_status ql_parallel_fit(ql_job *job);
/* Appends lines on how to repeat the run, and on nodes that it leaves idle. */
void ql_parallel_describe(const ql_job *job, ql_writer *out);

/* Reads the topology that the job's document names, if any, and sets `default_topology`. */
ql_status ql_job_read_topology(ql_job *job);
/* For a job with `default_topology` whose problem has been read. */
ql_status ql_job_make_default_topology(ql_job *job);

/* Reads the `stop` map of a job whose method has been read. */
ql_status ql_stop_read(ql_job *job, ql_yaml *stop);
/* Whether some rule is sure to fire, however the search goes. */
bool ql_stop_is_bounded(const ql_stop_rules *rules);

#endif
