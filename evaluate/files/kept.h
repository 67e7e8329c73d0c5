/* The files that `keep` brings back from an evaluation. */
#ifndef EVALUATE_FILES_KEPT_H
#define EVALUATE_FILES_KEPT_H

#include "files/bundle.h"
#include "mirror/mirror.h"

/* Makes sure that each item of `keep` is a pattern for paths inside a private folder. */
ql_status ql_kept_check(ql_yaml *keep);

/* Sets aside what matches in the folder, in the folder `aside`, and appends it to `list` as a trace holds it.
 * It then removes all of that but the job's own files, so that a worker's next candidate is not credited with
 * it. QL_INVALID names something that the program made unfit to take; the rest is taken all the same.
 * QL_SYSTEM is the machine's fault, such as a full disk. */
ql_status ql_kept_take(ql_yaml *keep, const char *folder, const ql_bundle *bundle, const char *aside,
                       ql_writer *list);
/* The same for what the latest evaluation wrote in a mirror. Nothing is removed. */
ql_status ql_kept_take_written(ql_yaml *keep, ql_mirror *mirror, const char *aside, ql_writer *list);
/* Where the file at this place in the list was set aside. */
ql_status ql_kept_path(char path[PATH_MAX], const char *aside, size_t index);

#endif
