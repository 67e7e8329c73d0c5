/* Folders that an earlier evaluation made, and that keep the program from running again.
 *
 * A program that begins with `mkdir run_$QL_ID` fails when a candidate is run for a second time. To hide all
 * earlier work from a second attempt would make it differ from a first, which may start from its parent's
 * files. So only a folder that the failed program complains of is hidden, and the evaluation is done again.
 * The real folder stays where it is until there is a newer one to take its name, and is never removed. */
#include "mirror/entry.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || (letter && strchr("_.-+", letter));
}

/* Whether the line has a path that ends with the name. Python's "[Errno 17]" is none. */
static bool has_path_to(const char *line, const char *end, const char *name) {
    size_t length = strlen(name);
    for (const char *at = line; (at = memmem(at, (size_t)(end - at), name, length)); at++) {
        const char *after = at + length;
        after += after < end && *after == '/';
        after += after < end && *after == '.';
        if ((at == line || !is_in_name(at[-1])) && (after == end || (!is_in_name(*after) && *after != ']')))
            return true;
    }
    return false;
}

static void suspect_named(ql_entry *folder, const char *line, const char *end) {
    for (size_t i = 0; i < folder->children.count; i++) {
        ql_entry *entry = folder->children.items[i];
        if (entry->leftover != QL_NO_LEFTOVER || entry->form == QL_ABSENT || entry->form == QL_COPY)
            continue;
        if (!entry->on_path && !entry->is_new && has_path_to(line, end, entry->name))
            entry->leftover = QL_SUSPECTED;
        suspect_named(entry, line, end);
    }
}

/* Shells and interpreters word it differently, as "File exists" or "already exists", and in the user's
 * language. The complaint that stopped a program is among its last lines. */
static bool suspect_all(ql_mirror *mirror, const ql_writer *printed) {
    enum { LAST_BYTES = 4096 };
    if (!printed || printed->size == 0)
        return false;
    const char *stop = (const char *)printed->data + printed->size;
    bool complains = false;
    for (const char *line = stop - (printed->size < LAST_BYTES ? printed->size : LAST_BYTES); line < stop;) {
        const char *end = memchr(line, '\n', (size_t)(stop - line));
        end = end ? end : stop;
        if (memmem(line, (size_t)(end - line), "exist", strlen("exist"))) {
            suspect_named(mirror->root, line, end);
            complains = true;
        }
        line = end + (end < stop);
    }
    return complains;
}

/* One that was made through a link is not signed, but is as young as the try that made it. */
static bool is_a_programs_folder(const ql_mirror *mirror) {
    struct stat real;
    struct statx birth;
    if (lstat(mirror->real, &real) != 0 || !S_ISDIR(real.st_mode))
        return false;
    const struct timespec *since = &mirror->wrote_through;
    return ql_author_of(mirror->real, &real) == QL_BY_PROGRAM ||
           (since->tv_sec && statx(AT_FDCWD, mirror->real, 0, STATX_BTIME, &birth) == 0 &&
            (birth.stx_mask & STATX_BTIME) &&
            (birth.stx_btime.tv_sec > since->tv_sec ||
             (birth.stx_btime.tv_sec == since->tv_sec && birth.stx_btime.tv_nsec > since->tv_nsec)));
}

static ql_status confirm(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    enum { MOST_AT_ONCE = 32 };
    (void)folder;
    if (entry->leftover == QL_SUSPECTED) {
        bool confirmed =
            mirror->leftovers < MOST_AT_ONCE && (mirror->detached || is_a_programs_folder(mirror));
        entry->leftover = confirmed ? QL_TO_HIDE : QL_NO_LEFTOVER;
        mirror->leftovers += confirmed;
        mirror->again |= confirmed;
    }
    return ql_entry_visit(mirror, entry, confirm);
}

static ql_status hide_again(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    (void)folder;
    if (entry->leftover == QL_HIDDEN)
        entry->leftover = QL_TO_HIDE;
    return ql_entry_visit(mirror, entry, hide_again);
}

/* A rename replaces only an empty folder, so one is made first to claim the name. */
static ql_status move_aside(const ql_mirror *mirror) {
    enum { MOST_BESIDE = 100000 };
    char beside[PATH_MAX];
    for (int i = 1; i < MOST_BESIDE; i++) {
        if (snprintf(beside, sizeof beside, "%s.~%d~", mirror->real, i) >= PATH_MAX)
            break;
        bool claimed = mkdir(beside, 0700) == 0;
        if (!claimed && errno == EEXIST)
            continue;
        if (claimed && rename(mirror->real, beside) == 0)
            return QL_OK;
        int error = errno;
        if (claimed)
            remove(beside);
        errno = error;
        break;
    }
    return errno == ENOSPC || errno == EDQUOT ? ql_fail(QL_SYSTEM, "cannot rename %s: %m", mirror->real)
                                              : QL_OK;
}

/* A control only repeats what the old folder holds. A name that the program's text spells out is every
 * evaluation's, so its folder is known to have been in the way only if the program works without it. */
static ql_status reveal(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    (void)folder;
    if (entry->leftover != QL_HIDDEN)
        return ql_entry_visit(mirror, entry, reveal);
    entry->leftover = QL_NO_LEFTOVER;
    mirror->leftovers--;
    const ql_mirror_outcome *outcome = &mirror->outcome;
    bool is_common = entry->named && strspn(entry->name, "0123456789.-") < strlen(entry->name);
    bool is_remade = lstat(mirror->path, &(struct stat){0}) == 0;
    if (!outcome->control &&
        (is_common ? outcome->succeeded : is_remade && (outcome->succeeded || outcome->failed)))
        return move_aside(mirror);
    ql_tree_remove(mirror->path);
    return QL_OK;
}

ql_status ql_mirror_settle_leftovers(ql_mirror *mirror) {
    const ql_mirror_outcome *outcome = &mirror->outcome;
    /* In this order and without a short cut, since each marks entries. */
    bool complains = outcome->failed && suspect_all(mirror, outcome->errors);
    complains |= outcome->failed && suspect_all(mirror, outcome->out);
    QL_TRY(complains ? ql_entry_visit(mirror, mirror->root, confirm) : QL_OK);
    if (!mirror->again)
        mirror->wrote_through = (struct timespec){0};
    if (mirror->leftovers == 0 || (mirror->detached && !mirror->again))
        return QL_OK;
    QL_TRY(ql_entry_visit(mirror, mirror->root, mirror->again ? hide_again : reveal));
    return mirror->again ? QL_OK : ql_mirror_publish(mirror);
}
