/* The exchange with a user's program, on stdout as it happens, with each line under its stream's name. */
#ifndef CLI_SHOW_TRANSCRIPT_H
#define CLI_SHOW_TRANSCRIPT_H

#include <quadlink/job.h>

/* All zero is the start. */
typedef struct {
    ql_trial_stream stream; /* of the open line */
    size_t column;          /* bytes of the open line; 0 if there is none */
    size_t lines[QL_TRIAL_MATCH + 1], bytes_unshown;
} ql_transcript;

/* A ql_trial_listener. It shortens long lines, and stops showing a stream that goes on for pages. */
void ql_transcript_add(ql_trial_stream stream, const char *text, size_t size, void *transcript);
void ql_transcript_end(ql_transcript *transcript);

#endif
