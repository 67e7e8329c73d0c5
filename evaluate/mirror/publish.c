/* Carrying what a program did in its mirror over to the real folders, and noting what it read.
 *
 * A file that has grown and still begins as it did was appended to, and only its new end is published. When
 * two nodes each make a file of one name, it may be a log, to which the second must be appended, or a deck,
 * of which either will do. The second is then held until the node's next evaluation shows which. */
#include "mirror/entry.h"

#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A folder that the user may not write in holds back only the program's files, and not its answer. */
static ql_status outcome_of(const ql_mirror *mirror, bool done) {
    if (done || errno == EACCES || errno == EPERM || errno == EROFS || errno == ENOENT)
        return QL_OK;
    return ql_fail(QL_SYSTEM, "cannot write %s: %m", mirror->real);
}

static bool close_written(int file, bool written) {
    int error = errno;
    bool closed = file >= 0 && close(file) == 0;
    if (!written)
        errno = error;
    return written && closed;
}

static bool sign(int file, const char *path, struct timespec modified, ql_author author) {
    return futimens(file, (struct timespec[]){{0, UTIME_OMIT}, ql_signed_time(path, modified, author)}) ==
               0 ||
           errno == EPERM;
}

/* ---- Writing real files ---- */

static bool append(const char *from, off_t offset, off_t end, const char *to, ql_author author) {
    struct stat facts;
    int file = open(to, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    return close_written(file, file >= 0 && ql_copy_bytes(from, offset, end, file) &&
                                   fstat(file, &facts) == 0 && sign(file, to, facts.st_mtim, author));
}

/* Others see the old file or the new one, whole. Without `replace`, it fails with EEXIST if there is one. */
static bool place(const char *from, const struct stat *own, const char *to, bool replace, ql_author author) {
    char target[PATH_MAX], draft[PATH_MAX];
    const char *name = to;
    to = replace && realpath(to, target) ? target : to;
    errno = ENAMETOOLONG;
    if (snprintf(draft, sizeof draft, "%.*s.quadlink-XXXXXX", (int)(basename(to) - to), to) >= PATH_MAX)
        return false;
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    (void)fchmod(file, own->st_mode & ACCESSPERMS); /* some disks have no modes */
    bool placed = close_written(file, ql_copy_bytes(from, 0, own->st_size, file) &&
                                          sign(file, name, own->st_mtim, author));
    /* Some disks have no hard links either. */
    if (placed && !replace && link(draft, to) != 0)
        placed =
            errno != EEXIST && (access(to, F_OK) == 0 ? (errno = EEXIST, false) : rename(draft, to) == 0);
    else if (placed && replace)
        placed = rename(draft, to) == 0;
    int error = errno;
    unlink(draft);
    errno = error;
    return placed;
}

/* Each of two evaluations that found no table has written its heading. */
static off_t repeated_heading(const char *from, const char *to) {
    const char *ending = strrchr(to, '.');
    char lines[2][4096] = {"", ""};
    bool has_rows = false;
    for (size_t i = 0; i < 2 && ending && (strcmp(ending, ".csv") == 0 || strcmp(ending, ".tsv") == 0); i++) {
        FILE *file = fopen(i ? from : to, "re");
        has_rows = file && fgets(lines[i], sizeof lines[i], file) && fgetc(file) != EOF;
        if (file)
            fclose(file);
    }
    return has_rows && strcmp(lines[0], lines[1]) == 0 ? (off_t)strlen(lines[0]) : 0;
}

/* ---- Held files ---- */

static bool held_path(const ql_mirror *mirror, unsigned number, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/held-%u", mirror->home, number) < PATH_MAX;
}

static bool hold(ql_mirror *mirror, ql_entry *entry, const struct stat *own) {
    char path[PATH_MAX];
    entry->held = ++mirror->holds;
    return held_path(mirror, entry->held, path) && place(mirror->path, own, path, true, QL_BY_PROGRAM);
}

static bool same_content(const char *path, const struct stat *facts, const char *other) {
    struct stat others;
    uint64_t digests[2];
    return stat(other, &others) == 0 && others.st_size == facts->st_size &&
           ql_digest_start(path, facts->st_size, facts->st_size, &digests[0]) &&
           ql_digest_start(other, facts->st_size, facts->st_size, &digests[1]) && digests[0] == digests[1];
}

typedef enum { DROP, APPEND, KEEP_BESIDE } fate;

static bool release(const ql_mirror *mirror, ql_entry *entry, fate chosen) {
    enum { MOST_BESIDE = 100000 };
    char path[PATH_MAX], beside[PATH_MAX];
    struct stat facts;
    if (!entry->held || !held_path(mirror, entry->held, path) || stat(path, &facts) != 0)
        return true;
    if (chosen == APPEND &&
        !append(path, repeated_heading(path, mirror->real), facts.st_size, mirror->real, QL_BY_PROGRAM))
        return false;
    if (chosen == KEEP_BESIDE && !same_content(path, &facts, mirror->real))
        for (int i = 1;
             i < MOST_BESIDE && snprintf(beside, sizeof beside, "%s.~%d~", mirror->real, i) < PATH_MAX; i++)
            if (access(beside, F_OK) != 0 &&
                (place(path, &facts, beside, false, QL_BY_PROGRAM) || errno != EEXIST))
                break;
    entry->held = 0;
    unlink(path);
    return true;
}

static ql_status release_below(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    (void)folder;
    release(mirror, entry, KEEP_BESIDE);
    return ql_entry_visit(mirror, entry, release_below);
}

void ql_mirror_release_held(ql_mirror *mirror) {
    (void)ql_entry_visit(mirror, mirror->root, release_below);
}

/* ---- A copy that has changed ---- */

static bool still_begins_alike(const char *path, const ql_entry *entry, off_t old_size, off_t most) {
    uint64_t start;
    return ql_digest_start(path, old_size, most, &start) && start == entry->start;
}

static bool seems_a_log(const ql_mirror *mirror, const ql_entry *entry) {
    static const char *const appending[] = {">>", "tee -a", "\"a\"", "'a'", "append", "APPEND", NULL};
    return entry->appended || ql_mentions_name_with(mirror->mentions, entry->name, appending);
}

typedef enum { PUBLISHED, POSTPONED, NOT_WRITTEN } progress;

static progress progress_of(bool written) {
    return written ? PUBLISHED : NOT_WRITTEN;
}

static progress publish_new(ql_mirror *mirror, ql_entry *entry, const struct stat *own) {
    if (mirror->working && own->st_size > QL_LARGEST_COPY)
        return POSTPONED;
    bool is_free = access(mirror->real, F_OK) != 0;
    if (is_free && place(mirror->path, own, mirror->real, false,
                         mirror->working ? QL_BY_RUNNING_PROGRAM : QL_BY_PROGRAM)) {
        entry->unfinished = mirror->working;
        return PUBLISHED;
    }
    if (is_free && errno != EEXIST)
        return NOT_WRITTEN;
    if (mirror->working)
        return POSTPONED;
    if (seems_a_log(mirror, entry))
        return progress_of(append(mirror->path, repeated_heading(mirror->path, mirror->real), own->st_size,
                                  mirror->real, QL_BY_PROGRAM));
    /* What a killed run left unfinished would otherwise stay hidden for ever. */
    struct stat real;
    if (stat(mirror->real, &real) == 0 && ql_author_of(mirror->real, &real) == QL_BY_RUNNING_PROGRAM)
        (void)append(mirror->path, 0, 0, mirror->real, QL_BY_PROGRAM);
    return progress_of(release(mirror, entry, DROP) && hold(mirror, entry, own));
}

static progress publish_change(ql_mirror *mirror, ql_entry *entry, const struct stat *own) {
    struct stat real;
    bool exists = stat(mirror->real, &real) == 0;
    if (entry->own.inode == 0 || (!exists && !entry->appended))
        return publish_new(mirror, entry, own);
    bool grown = own->st_size > entry->own.size &&
                 still_begins_alike(mirror->path, entry, entry->own.size, QL_LARGEST_COPY);
    /* A script may add to a deck, and put the original back when it has done. */
    if (mirror->working && !entry->unfinished &&
        ql_mentions_name_with(mirror->mentions, entry->name, (const char *const[]){"cp ", "mv ", NULL}))
        return POSTPONED;
    ql_author author = entry->unfinished && mirror->working ? QL_BY_RUNNING_PROGRAM : QL_BY_PROGRAM;
    if (grown && (!entry->unfinished || (exists && real.st_ino == entry->real.inode))) {
        /* Within one evaluation, any output grows. */
        entry->appended |= !entry->unfinished && entry->own.size > 0;
        return progress_of(release(mirror, entry, APPEND) &&
                           append(mirror->path, entry->own.size, own->st_size, mirror->real, author));
    }
    if (mirror->working)
        return POSTPONED;
    /* A log that was only touched must keep what others have appended meanwhile. */
    if (exists && entry->own.size <= QL_LARGEST_COPY && own->st_size == entry->own.size &&
        still_begins_alike(mirror->path, entry, own->st_size, QL_LARGEST_COPY)) {
        (void)chmod(mirror->real, own->st_mode & ACCESSPERMS);
        return progress_of(utimensat(AT_FDCWD, mirror->real,
                                     (struct timespec[]){{0, UTIME_OMIT},
                                                         ql_signed_time(mirror->real, own->st_mtim, author)},
                                     0) == 0);
    }
    entry->rewritten |= entry->written;
    entry->appended = false;
    return progress_of(release(mirror, entry, DROP) && place(mirror->path, own, mirror->real, true, author));
}

static ql_status publish_file(ql_mirror *mirror, ql_entry *entry, struct stat *own) {
    entry->touched = entry->fresh = true;
    ql_watch_note_written(mirror->watch, mirror->real);
    /* The paths in a redirected script must not reach the user's. */
    progress made = entry->redirected ? PUBLISHED : publish_change(mirror, entry, own);
    if (made == POSTPONED)
        return QL_OK;
    QL_TRY(outcome_of(mirror, made == PUBLISHED));
    struct stat real;
    ql_digest_start(mirror->path, own->st_size, QL_LARGEST_COPY, &entry->start);
    /* The next write then shows, even if it comes within the same tick of the disk's clock. */
    if (!mirror->running &&
        utimensat(
            AT_FDCWD, mirror->path,
            (struct timespec[]){{0, UTIME_OMIT}, ql_signed_time(mirror->path, own->st_mtim, QL_BY_PROGRAM)},
            0) == 0)
        lstat(mirror->path, own);
    entry->own = ql_stamp_of(own);
    entry->author = QL_BY_PROGRAM;
    bool agrees = stat(mirror->real, &real) == 0 && real.st_size == own->st_size && !entry->held;
    entry->real = agrees ? ql_stamp_of(&real) : (ql_stamp){.inode = entry->real.inode};
    return QL_OK;
}

static ql_status note_read(ql_mirror *mirror, ql_entry *entry, uint64_t fingerprint) {
    entry->read = entry->input = true;
    return ql_watch_note_read(mirror->watch, mirror->real, fingerprint);
}

static ql_status settle_copy(ql_mirror *mirror, ql_entry *entry, struct stat *own) {
    /* A script that the command makes executable is still the user's. */
    ql_stamp but_for_mode = entry->own;
    but_for_mode.changed = own->st_ctim;
    if (entry->author == QL_BY_USER && !ql_stamp_matches(&entry->own, own) &&
        ql_stamp_matches(&but_for_mode, own) && !entry->touched) {
        entry->own = but_for_mode;
        (void)chmod(mirror->real, own->st_mode & ACCESSPERMS);
    }
    if (!ql_stamp_matches(&entry->own, own))
        QL_TRY(publish_file(mirror, entry, own));
    if (mirror->working)
        return QL_OK;
    if (entry->unfinished)
        QL_TRY(outcome_of(mirror, access(mirror->real, F_OK) == 0 &&
                                      append(mirror->path, 0, 0, mirror->real, QL_BY_PROGRAM)));
    entry->unfinished = false;
    bool is_input = !entry->read && !entry->touched && !entry->written && entry->author == QL_BY_USER &&
                    ql_entry_was_used(mirror, entry, own);
    return is_input ? note_read(mirror, entry, entry->fingerprint) : QL_OK;
}

/* ---- Links ---- */

/* A write cannot be told from the user's edit, except that an input has been read unchanged before. */
static ql_status settle_file_link(ql_mirror *mirror, ql_entry *entry, const struct stat *own) {
    struct stat real;
    uint64_t fingerprint;
    if (!ql_entry_was_used(mirror, entry, own) || stat(mirror->real, &real) != 0)
        return QL_OK;
    if (ql_stamp_matches(&entry->real, &real))
        return !entry->read && !entry->written && entry->author == QL_BY_USER &&
                       ql_fingerprint(mirror->real, &real, &fingerprint)
                   ? note_read(mirror, entry, fingerprint)
                   : QL_OK;
    if (ql_watch_was_read(mirror->watch, mirror->real))
        return QL_OK;
    ql_watch_note_written(mirror->watch, mirror->real);
    entry->touched = true;
    if ((real.st_size > entry->real.size && still_begins_alike(mirror->real, entry, entry->real.size, 0)) ||
        entry->must_copy)
        return QL_OK;
    entry->must_copy = mirror->again = true;
    return QL_OK;
}

/* A program that writes in a folder nearly always does so each time, so a few looks are enough. */
static void settle_folder_link(ql_mirror *mirror, ql_entry *entry, const struct stat *own) {
    enum { MOST_WALKS = 3 };
    long budget = 5000;
    if (entry->walks == MOST_WALKS || entry->must_copy || !ql_entry_was_used(mirror, entry, own))
        return;
    entry->walks++;
    ql_mirror_mark_unread(mirror);
    if (ql_survey(mirror, mirror->real, &mirror->begun, &budget)) {
        entry->must_copy = mirror->again = true;
        if (!mirror->wrote_through.tv_sec)
            mirror->wrote_through = mirror->begun;
    } else {
        ql_watch_note_folder_read(mirror->watch, mirror->real);
    }
}

/* One that the program has made, or renamed. */
static ql_status publish_link(ql_mirror *mirror, ql_entry *entry) {
    char target[PATH_MAX];
    size_t prefix = (size_t)(mirror->real - mirror->path);
    ssize_t length = readlink(mirror->path, target, sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';
    ql_entry_set_form(mirror, entry, QL_PLAIN_LINK);
    entry->listed = true;
    return outcome_of(mirror, symlink(target + (strncmp(target, mirror->path, prefix) == 0 ? prefix : 0),
                                      mirror->real) == 0 ||
                                  errno == EEXIST);
}

/* ---- Folders ---- */

/* Only what the program had a true copy of is removed, and only if nobody has changed it since. Removing a
 * link may be half of a move, whose other half leads to the real file. */
static ql_status publish_removal(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    struct stat real;
    folder->touched = true;
    if (entry->form == QL_COPY && lstat(mirror->real, &real) == 0 && S_ISREG(real.st_mode) &&
        (ql_stamp_matches(&entry->real, &real) || (entry->unfinished && real.st_ino == entry->real.inode))) {
        ql_watch_note_written(mirror->watch, mirror->real);
        unlink(mirror->real);
    } else if (entry->form == QL_FOLDER && !entry->on_path) {
        QL_TRY(ql_entry_visit(mirror, entry, publish_removal));
        rmdir(mirror->real);
    }
    release(mirror, entry, DROP);
    ql_entry_empty(mirror, entry);
    return QL_OK;
}

static ql_status publish_folder(ql_mirror *mirror, ql_entry *folder, const struct stat *own);

static bool has_form(const ql_entry *entry, mode_t mode) {
    return entry->form == QL_COPY ? S_ISREG(mode) : entry->form == QL_FOLDER ? S_ISDIR(mode) : S_ISLNK(mode);
}

/* A new folder or link may be a lock, which another evaluation would wait for in vain. So it is published
 * only if it outlasts the evaluation. */
static ql_status adopt(ql_mirror *mirror, ql_entry *entry, const struct stat *own, bool replaces) {
    struct stat real;
    if (S_ISREG(own->st_mode)) {
        ql_entry_set_form(mirror, entry, QL_COPY);
        entry->own = replaces ? (ql_stamp){.inode = own->st_ino, .size = INT64_MAX} : (ql_stamp){0};
        entry->must_copy |= replaces;
        return QL_OK;
    }
    if (mirror->working || !S_ISDIR(own->st_mode))
        return !mirror->working && S_ISLNK(own->st_mode) ? publish_link(mirror, entry) : QL_OK;
    ql_entry_set_form(mirror, entry, QL_FOLDER);
    entry->touched = true;
    bool was_signed = lstat(mirror->real, &real) == 0 && ql_author_of(mirror->real, &real) == QL_BY_PROGRAM;
    bool made = mkdir(mirror->real, own->st_mode & ACCESSPERMS) == 0;
    entry->is_new = made || was_signed;
    return outcome_of(mirror, made || lstat(mirror->real, &real) == 0);
}

/* Whatever anyone adds to the folder later removes the signature. */
static void sign_folder(const ql_mirror *mirror) {
    struct stat real;
    if (lstat(mirror->real, &real) == 0 && S_ISDIR(real.st_mode))
        utimensat(
            AT_FDCWD, mirror->real,
            (struct timespec[]){{0, UTIME_OMIT}, ql_signed_time(mirror->real, real.st_mtim, QL_BY_PROGRAM)},
            0);
}

/* A control is no evaluation of the run, so what it names by its id means nothing to the user. */
static bool is_named_for_control(const ql_mirror *mirror, const ql_entry *entry) {
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, mirror->outcome.control);
    return mirror->outcome.control && strstr(entry->name, id);
}

static ql_status settle(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    if (entry->leftover >= QL_TO_HIDE || ql_entry_is_own_file(mirror, false))
        return QL_OK;
    entry->is_new = false;
    struct stat own;
    bool exists = lstat(mirror->path, &own) == 0, replaces = false;
    if (!exists && errno != ENOENT)
        return QL_OK;
    if (entry->form != QL_ABSENT && (!exists || !has_form(entry, own.st_mode))) {
        if (mirror->working)
            return QL_OK;
        replaces = entry->form == QL_FILE_LINK || entry->form == QL_PLAIN_LINK;
        QL_TRY(publish_removal(mirror, folder, entry));
    }
    if (!exists)
        return QL_OK;
    if (entry->form == QL_ABSENT && !mirror->outcome.running && is_named_for_control(mirror, entry)) {
        ql_tree_remove(mirror->path);
        return QL_OK;
    }
    if (entry->form == QL_ABSENT)
        QL_TRY(adopt(mirror, entry, &own, replaces));
    if (entry->form == QL_COPY)
        QL_TRY(settle_copy(mirror, entry, &own));
    else if (entry->form == QL_FOLDER)
        QL_TRY(publish_folder(mirror, entry, &own));
    else if (entry->form == QL_FILE_LINK && !mirror->working)
        QL_TRY(settle_file_link(mirror, entry, &own));
    else if (entry->form == QL_FOLDER_LINK && !mirror->working)
        settle_folder_link(mirror, entry, &own);
    if (entry->is_new)
        sign_folder(mirror);
    folder->touched |= entry->touched;
    return QL_OK;
}

/* Adds an entry for each new name, and has each plain link that is now something else visited. */
static ql_status find_new_names(ql_mirror *mirror, ql_entry *folder) {
    int descriptor = open(mirror->path, O_RDONLY | O_DIRECTORY | O_NOATIME | O_CLOEXEC);
    DIR *listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!listing) {
        ql_status status = errno == EACCES ? QL_OK : ql_fail(QL_SYSTEM, "cannot read %s: %m", mirror->path);
        ql_close_descriptor(&descriptor);
        return status;
    }
    ql_status status = QL_OK;
    for (const struct dirent *found; status == QL_OK && (found = readdir(listing));) {
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0 ||
            strcmp(found->d_name, "__pycache__") == 0)
            continue;
        ql_entry *entry = ql_entry_add(mirror, folder, found->d_name);
        if (!entry)
            status = ql_out_of_memory();
        else if (entry->form == QL_PLAIN_LINK && found->d_type != DT_LNK && found->d_type != DT_UNKNOWN)
            ql_entry_set_form(mirror, entry, QL_FILE_LINK);
    }
    closedir(listing);
    return status;
}

/* Python lists a script's folder on each start, only to find modules there. */
static bool lists_only_to_import(const ql_mirror *mirror) {
    static const char *const listing[] = {"listdir", "scandir", "glob", "walk", "iterdir",
                                          "ls ",     "find ",   "*.",   "/*",   "shell"};
    const char *code = ql_writer_text(&mirror->mentions->code);
    for (size_t i = 0; i < sizeof listing / sizeof *listing; i++)
        if (strstr(code, listing[i]))
            return false;
    const char *star = strchr(code, '*'), *imports = strstr(code, "\nimport ");
    return imports && (!star || star > imports); /* an earlier star may be a shell's pattern */
}

static ql_status publish_folder(ql_mirror *mirror, ql_entry *folder, const struct stat *own) {
    if (!ql_stamp_matches(&folder->own, own) || folder->own_is_recent) {
        folder->own = ql_stamp_of(own);
        folder->own_is_recent = mirror->working || ql_changed_just_now(own);
        QL_TRY(find_new_names(mirror, folder));
    }
    bool was_listed = mirror->shows_reads && ql_entry_was_used(mirror, folder, own);
    if (folder->crowded && !folder->filled && !folder->above && !mirror->working &&
        (mirror->outcome.missed || (was_listed && !lists_only_to_import(mirror)))) {
        folder->filled = folder->real_is_recent = mirror->again = true;
        folder->relist_ns = 0;
    }
    return ql_entry_visit(mirror, folder, settle);
}

ql_status ql_mirror_publish(ql_mirror *mirror) {
    struct stat own;
    return lstat(mirror->path, &own) == 0 ? publish_folder(mirror, mirror->root, &own) : QL_OK;
}
