/* `search.known`: run folders and tables whose results are trusted, and cost nothing. */
#ifndef JOB_READ_KNOWN_H
#define JOB_READ_KNOWN_H

#include <quadlink/internal/job.h>

extern const ql_setting ql_known_settings[];

/* On the root, once the method has been read. Fills in the job's `known`, and adds to its `start_note`. For a
 * job that `resumes` it only checks the keys, and opens no file. */
ql_status ql_known_read(ql_job *job);

#endif
