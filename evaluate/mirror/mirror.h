/* A node's private image of the job's folder, in which a program without `files` runs.
 *
 * Mounts and tracing are forbidden on many clusters, and a preloaded library does not reach static programs.
 * So a mirror is made of plain files. Small files are copied, and large files and large folders are linked.
 * The folders above the job's are mirrored too, so that ../ leads where it should. Before a program starts,
 * the mirror is brought up to date, and what the program writes is published in the real folder. Evaluations
 * thus find each other's finished work, as if they had run in turn, and never each other's work in progress.
 *
 * A write through a link reaches the real file, where another evaluation may disturb it. That is noticed
 * afterwards, the link is replaced by a copy, and the evaluation is done again.
 *
 *     mirror.c    the steps of an evaluation
 *     leftovers.c the folders of earlier evaluations that are in a program's way
 *     detached.c  a mirror that publishes nothing
 *     written.c   the files that the latest evaluation wrote
 *     publish.c   from the mirror to the real folder
 *     bring.c     from the real folder to the mirror
 *     entry.c     the tree of what is mirrored
 *     watch.c     the files that the program reads, which must not change
 *     mentions.c  the files that the program's text names
 *     stamp.c     whether a file has changed, and who changed it */
#ifndef EVALUATE_MIRROR_MIRROR_H
#define EVALUATE_MIRROR_MIRROR_H

#include "mirror/mentions.h"
#include "mirror/watch.h"

typedef struct ql_mirror ql_mirror;

/* Mirrors `folder` inside `home`, and borrows all four. QL_SYSTEM, here and below, is a disk's fault. */
ql_status ql_mirror_new(const char *folder, const char *home, const ql_mentions *mentions, ql_watch *watch,
                        ql_mirror **made);
/* Publishes what is left, once the program has ended. Accepts NULL. */
void ql_mirror_free(ql_mirror *mirror);

/* Before its first program starts: it is to publish nothing. */
void ql_mirror_detach(ql_mirror *mirror);
/* Whether a file or link in such a mirror is as it was brought. */
bool ql_mirror_is_unchanged(const ql_mirror *mirror, const char *path, const struct stat *facts);

/* False if something has removed the mirror, which must then be made anew. */
bool ql_mirror_is_intact(const ql_mirror *mirror);
/* The image of the job's folder. */
const char *ql_mirror_folder(const ql_mirror *mirror);
/* Appends the text, with the job's folder replaced by its image wherever the text has it as a whole path. */
void ql_mirror_put_redirected(const ql_mirror *mirror, const char *text, ql_writer *out);

/* Whether a program has written in it. */
bool ql_mirror_is_written(const ql_mirror *mirror);

/* Before a program starts. */
ql_status ql_mirror_begin(ql_mirror *mirror);
/* While it works: publishes its new files and what it has appended, and brings the user's new files. */
void ql_mirror_tend(ql_mirror *mirror);

typedef struct {
    bool running;                  /* the program has answered, and lives on */
    bool missed;                   /* it may have missed a file */
    bool succeeded, failed;        /* neither, if the attempt was cut short */
    uint64_t control;              /* the id of the evaluation if it is a control, or 0 */
    const ql_writer *out, *errors; /* the end of what it printed; they may be NULL */
} ql_mirror_outcome;

/* After an evaluation. Sets `*again` if the answer cannot be trusted, and the program must be started anew.
 * That happens at most once for each file. QL_INVALID as ql_watch_note_read. */
ql_status ql_mirror_settle(ql_mirror *mirror, ql_mirror_outcome outcome, bool *again);

/* `name` is the path from the job's folder. The file must not be changed, or get a second name. */
typedef ql_status ql_written_visitor(const char *path, const char *name, void *context);
/* Once an evaluation is settled: visits the files that it made or changed in the job's folder. */
ql_status ql_mirror_visit_written(ql_mirror *mirror, ql_written_visitor *visit, void *context);

#endif
