/* The inside of a mirror: a tree with an entry for each name that it knows. */
#ifndef EVALUATE_MIRROR_ENTRY_H
#define EVALUATE_MIRROR_ENTRY_H

#include "mirror/mirror.h"

#include <quadlink/internal/tree.h>

enum { QL_LARGEST_COPY = 1 << 20 }; /* unless the program writes the file */

typedef enum {
    QL_ABSENT, /* from the mirror, so far */
    QL_COPY,
    QL_FOLDER,
    QL_FILE_LINK, /* these two are checked for writes through them */
    QL_FOLDER_LINK,
    QL_PLAIN_LINK /* is never looked at again, and so costs nothing */
} ql_form;

/* See leftovers.c. Nothing in a folder that is hidden, or is to be, is brought or published. */
typedef enum { QL_NO_LEFTOVER, QL_SUSPECTED, QL_TO_HIDE, QL_HIDDEN } ql_leftover;

typedef struct ql_entry {
    ql_form form;
    ql_leftover leftover;
    ql_stamp real, own;   /* of the real file and of the mirror's, when they last agreed */
    ql_author author;     /* of the real file then */
    uint64_t start;       /* ql_digest_start of the content then, by which an append is known */
    uint64_t fingerprint; /* of the real file that was copied */
    int walks;            /* of a linked folder, in search of writes */
    unsigned held;        /* the number of a file that waits to be published, or 0; see publish.c */

    bool named;      /* the program's text mentions it */
    bool guarded;    /* it is a lock, or is updated under one, so it is a plain link */
    bool whole;      /* the program copies it as a tree, so it must hold no links to the originals */
    bool must_copy;  /* the program has written through a link to it */
    bool redirected; /* the copy differs from the real script */
    bool read;       /* by the program, in this version */
    bool input;      /* in any version */
    bool touched;    /* the program has changed it, or something in it, since it started */
    bool fresh;      /* it has changed it in the evaluation that ql_mirror_visit_written has yet to tell of */
    bool written;    /* an earlier program has */
    bool rewritten;  /* more than one has, and not by appending */
    bool appended;   /* the program has appended to what it found */
    bool unfinished; /* the real file is signed as that of our running program */
    bool listed;     /* it was in the last listing of its real folder */

    /* A folder's. */
    bool is_new;  /* the latest evaluation made it */
    bool above;   /* the job's folder lies below it */
    bool on_path; /* it is the job's folder, or above that */
    bool crowded; /* it had too many entries to mirror them all, and only the likely ones are there */
    bool filled;  /* the rest have been added since */
    bool real_is_recent, own_is_recent;  /* a further change might not show in the stamp */
    int64_t relist_ns;                   /* a long listing is not repeated before this time */
    QL_LIST(struct ql_entry *) children; /* in order of name */

    char name[];
} ql_entry;

struct ql_mirror {
    const char *folder;
    const ql_mentions *mentions;
    ql_watch *watch;
    char home[PATH_MAX], image[PATH_MAX];
    ql_entry *root;

    /* The entry that is being visited. Its real path is the end of its path in the mirror. */
    char path[PATH_MAX];
    const char *real;

    bool detached;
    bool running;       /* a program is using the mirror, so nothing that it may have open is replaced */
    bool working;       /* and it is in the middle of an evaluation */
    bool again;         /* see ql_mirror_settle */
    bool shows_reads;   /* the disk keeps the time of a file's last read */
    bool runs_programs; /* neither it nor the job's is mounted noexec, so a copy runs as its original would */
    time_t unread;      /* the time of last read that entries are given, by which a read is seen */
    ql_mirror_outcome outcome; /* while it is being settled */
    struct timespec begun;
    struct timespec
        wrote_through; /* when a try of this evaluation began that wrote in a linked folder, or 0 */
    size_t leftovers;  /* that are hidden, or are to be */
    size_t checked;    /* entries that cost time in each evaluation */
    uint64_t copied;   /* bytes */
    unsigned holds;
    ql_written_visitor *visit_written; /* during ql_mirror_visit_written */
    void *visit_context;
};

/* NULL if there is none. */
ql_entry *ql_entry_find(const ql_entry *folder, const char *name);
/* Gives the entry of that name, which is QL_ABSENT if it is new. NULL when out of memory. */
ql_entry *ql_entry_add(ql_mirror *mirror, ql_entry *folder, const char *name);
void ql_entry_set_form(ql_mirror *mirror, ql_entry *entry, ql_form form);
/* Makes it QL_ABSENT, and forgets what it held. The disk is left alone. */
void ql_entry_empty(ql_mirror *mirror, ql_entry *entry);

typedef ql_status ql_entry_visitor(ql_mirror *mirror, ql_entry *folder, ql_entry *entry);
/* Visits the folder's entries, each with the mirror's paths set to it. Then it drops those that are absent
 * and not listed. */
ql_status ql_entry_visit(ql_mirror *mirror, ql_entry *folder, ql_entry_visitor *visit);

/* Whether the current entry is one of an evaluation's own files, or with `or_above` a folder that leads to
 * one. */
bool ql_entry_is_own_file(const ql_mirror *mirror, bool or_above);

/* Whether the program has read the current file, followed the link or listed the folder, since it was marked.
 */
bool ql_entry_was_used(const ql_mirror *mirror, const ql_entry *entry, const struct stat *own);
void ql_mirror_mark_unread(const ql_mirror *mirror);
bool ql_changed_just_now(const struct stat *facts);
bool ql_is_run_folder(const char *path);

/* Appends the bytes of one file, from `offset` to `end`, to another. False with errno set. */
bool ql_copy_bytes(const char *from, off_t offset, off_t end, int to);

/* Looks at the entries below a folder until `*budget` is spent, and says whether one has changed since the
 * time, if that is given. It passes over run folders, and the mirrors' own. */
bool ql_survey(const ql_mirror *mirror, const char *folder, const struct timespec *since, long *budget);

/* In bring.c and publish.c. Both start at the root. */
ql_status ql_mirror_bring(ql_mirror *mirror);
ql_status ql_mirror_publish(ql_mirror *mirror);
/* In detached.c: the form of the current file or folder, which may be QL_ABSENT. */
ql_form ql_detached_form(const ql_mirror *mirror, const ql_entry *entry, const struct stat *real,
                         bool is_link);
/* In leftovers.c, once the rest has been published. It may set `again`. */
ql_status ql_mirror_settle_leftovers(ql_mirror *mirror);
/* Publishes each file that is still held. */
void ql_mirror_release_held(ql_mirror *mirror);

#endif
