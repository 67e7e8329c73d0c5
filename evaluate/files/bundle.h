/* A job's `files`, in memory. The root reads them once, so an edit during the run changes nothing. */
#ifndef EVALUATE_FILES_BUNDLE_H
#define EVALUATE_FILES_BUNDLE_H

#include <quadlink/internal/tree.h>
#include <quadlink/internal/yaml.h>

#include <time.h>

typedef struct {
    const char *name; /* its path in a private folder */
    const void *data;
    size_t size;
    bool is_folder, executable;
} ql_bundled;

/* All zero is empty. */
typedef struct {
    ql_writer bytes;
    ql_bundled *entries; /* in order of name, so each folder comes before what it holds */
    size_t count;
} ql_bundle;

/* The name in a private folder of an absolute path: its path relative to the job's folder, or its last part
 * if it lies elsewhere. "" is the job's folder itself. */
void ql_bundle_name(const char *job_folder, const char *path, char name[PATH_MAX]);

/* `files` has absolute paths. `left_out` has names of plain files, each with a zero byte. Clear the bundle
 * either way. */
ql_status ql_bundle_read(ql_bundle *bundle, const char *job_folder, ql_yaml *files,
                         const ql_writer *left_out);
void ql_bundle_encode(const ql_bundle *bundle, ql_writer *out);
ql_status ql_bundle_decode(ql_bundle *bundle, ql_reader *in);
void ql_bundle_clear(ql_bundle *bundle);

/* NULL if there is none. */
const ql_bundled *ql_bundle_find(const ql_bundle *bundle, const char *name);

/* In lay_out.c. Makes the folder hold the bundle and nothing else. Files get `stamp`, a time in the past, as
 * their time of change, and one that still has it is not written again. */
ql_status ql_bundle_lay_out(const ql_bundle *bundle, const char *folder, time_t stamp);

#endif
