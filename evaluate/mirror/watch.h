/* The files that a program reads and does not write. They are part of the function that a run optimises, so
 * the run must not go on once one has changed. A host's nodes share one watch, from any thread. */
#ifndef EVALUATE_MIRROR_WATCH_H
#define EVALUATE_MIRROR_WATCH_H

#include "mirror/stamp.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/users_fitness.h>

/* A file's role only ever rises. */
typedef enum {
    QL_FILE_NAMED, /* it may be read, and all hosts must then find what the root found at the start */
    QL_FILE_READ,
    QL_FILE_SCRIPT, /* it is among the fitness's sources, which a checkpoint has anyway */
    QL_FILE_WRITTEN /* by the program, so it is not watched */
} ql_file_role;

typedef struct ql_watch ql_watch;

/* Relative paths start from `folder`, which has no links in it. NULL when out of memory. */
ql_watch *ql_watch_new(const char *folder);
/* Accepts NULL. */
void ql_watch_free(ql_watch *watch);

/* Takes the file as it is now, if it exists. */
ql_status ql_watch_add(ql_watch *watch, const char *path, ql_file_role role);
/* The file has had this fingerprint during the run, which matters if it is read later. */
ql_status ql_watch_note_version(ql_watch *watch, const char *path, uint64_t fingerprint);
/* The program has read the file while it had this ql_fingerprint. QL_INVALID if it had another before. */
ql_status ql_watch_note_read(ql_watch *watch, const char *path, uint64_t fingerprint);
/* Which of its files were read is not known, so all count that the program names. */
void ql_watch_note_folder_read(ql_watch *watch, const char *path);
void ql_watch_note_written(ql_watch *watch, const char *path);
bool ql_watch_was_read(ql_watch *watch, const char *path);
/* QL_INVALID, with the cause, if the user has changed a file that the program reads. */
ql_status ql_watch_verify(ql_watch *watch);

/* See ql_fitness_visit_reads and ql_fitness_reads_edition. */
ql_status ql_watch_visit(ql_watch *watch, ql_read_visitor *visit, void *context);
uint64_t ql_watch_edition(const ql_watch *watch);

/* When the run was started or resumed. */
time_t ql_watch_begun(const ql_watch *watch);

/* Decoding adds to what the watch has. */
void ql_watch_encode(ql_watch *watch, ql_writer *out);
ql_status ql_watch_decode(ql_watch *watch, ql_reader *in);
/* Whether the user has edited none of the files that an encoded list shows the program to have read. */
bool ql_watch_agrees_with_disk(const ql_watch *watch, ql_reader in);

#endif
