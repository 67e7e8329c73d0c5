/* What a private folder holds at one moment, so that a later look shows what has changed. */
#ifndef EVALUATE_FILES_LISTING_H
#define EVALUATE_FILES_LISTING_H

#include "mirror/stamp.h"

#include <quadlink/internal/list.h>

typedef struct {
    char *path; /* from the folder */
    mode_t mode;
    ql_stamp stamp;
    bool is_recent; /* the disk's clock has not moved since it changed, so another change might not show */
} ql_listed_file;

/* Files, folders and links in order of path, so that each folder comes before what it holds. */
typedef QL_LIST(ql_listed_file) ql_listing;

/* Replaces the listing. On the way it makes the folder behave as a copy of it would: its owner may read all
 * of it, links that lead into it by an absolute path become relative, hard links become separate files, and
 * pipes and sockets go. */
ql_status ql_listing_take(ql_listing *listing, const char *folder);
void ql_listing_clear(ql_listing *listing);
/* NULL if there is none. */
const ql_listed_file *ql_listing_find(const ql_listing *listing, const char *path);
/* Either may be NULL. */
bool ql_listed_unchanged(const ql_listed_file *before, const ql_listed_file *after);
uint64_t ql_listing_digest(const ql_listing *listing);

#endif
