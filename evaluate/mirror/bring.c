/* Bringing a mirror up to date with the real folders. */
#include "mirror/entry.h"

#include "process/warden.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/pace.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Each entry that is checked costs a few microseconds in each evaluation. Those that the program is unlikely
 * to use are taken only while there are few. */
enum { FEW_ENTRIES = 500, MANY_ENTRIES = 2000, FEW_ENTRIES_ABOVE = 100, MOST_COPIED_BYTES = 32 << 20 };

static ql_status fail_to_write(const ql_mirror *mirror) {
    return ql_fail(QL_SYSTEM, "cannot write %s: %m; TMPDIR says where private folders go", mirror->path);
}

/* Files that come in great numbers, such as each evaluation's results, have numbers in their names. */
static bool is_numbered(const char *name) {
    return strpbrk(name, "0123456789") != NULL;
}

/* ---- Listing ---- */

/* Python trusts a compiled module without reading its source, which would then not be watched. */
static bool is_left_out(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, "__pycache__") == 0 ||
           strncmp(name, ".quadlink-", strlen(".quadlink-")) == 0;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* They are added in order, so that each goes near the end of the folder's list. */
static ql_status add_names(ql_mirror *mirror, ql_entry *folder, const ql_writer *names) {
    QL_TRY(ql_writer_status(names));
    QL_LIST(const char *) chosen = {0};
    ql_status status = QL_OK;
    size_t room = folder->above ? FEW_ENTRIES_ABOVE : FEW_ENTRIES;
    for (size_t at = 0; at < names->size && status == QL_OK;) {
        const char *name = ql_writer_text(names) + at;
        at += strlen(name) + 1;
        if (!folder->crowded || folder->filled || ql_mentions_name(mirror->mentions, name) ||
            (!is_numbered(name) && folder->children.count + chosen.count < room))
            status = ql_list_append(&chosen, name);
    }
    if (chosen.count > 0)
        qsort((void *)chosen.items, chosen.count, sizeof *chosen.items, compare_names);
    for (size_t i = 0; i < chosen.count && status == QL_OK; i++) {
        ql_entry *entry = ql_entry_add(mirror, folder, chosen.items[i]);
        if (entry)
            entry->listed = true;
        status = entry ? QL_OK : ql_out_of_memory();
    }
    ql_list_free(&chosen);
    return status;
}

static ql_status list(ql_mirror *mirror, ql_entry *folder) {
    enum { WAITS_FOR_A_LISTING = 100 };
    const char *real = *mirror->real ? mirror->real : "/";
    struct stat facts;
    /* A folder such as /tmp changes all the time, so it is listed only between evaluations. */
    if (folder->above && folder->crowded && mirror->working)
        return QL_OK;
    int64_t start_ns = ql_real_now();
    if (start_ns < folder->relist_ns || stat(real, &facts) != 0 ||
        (ql_stamp_matches(&folder->real, &facts) && !folder->real_is_recent))
        return QL_OK;
    DIR *listing = opendir(real);
    if (!listing)
        return errno == EACCES || errno == ENOENT ? QL_OK : ql_fail(QL_SYSTEM, "cannot read %s: %m", real);
    bool first = folder->real.inode == 0;
    folder->real = ql_stamp_of(&facts);
    folder->real_is_recent = ql_changed_just_now(&facts);
    for (size_t i = 0; i < folder->children.count; i++)
        folder->children.items[i]->listed = false;
    ql_writer names = {0};
    size_t count = 0;
    for (const struct dirent *found; (found = readdir(listing)); count++) {
        ql_entry *known = ql_entry_find(folder, found->d_name);
        if (known)
            known->listed = true;
        else if (!is_left_out(found->d_name))
            ql_put_raw(&names, found->d_name, strlen(found->d_name) + 1);
    }
    closedir(listing);
    bool many = count > (folder->above ? FEW_ENTRIES_ABOVE : MANY_ENTRIES);
    folder->crowded |= many && ((first && !mirror->detached) || folder->above) && !folder->whole;
    ql_status status = add_names(mirror, folder, &names);
    ql_writer_free(&names);
    if (folder->crowded)
        folder->relist_ns = start_ns + WAITS_FOR_A_LISTING * (ql_real_now() - start_ns);
    return status;
}

/* ---- Choosing a form ---- */

/* SQLite shares a database safely, and two copies of one could not be merged. */
static bool is_database(const char *path) {
    static const char mark[] = "SQLite format 3";
    char start[sizeof mark] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool marked = file >= 0 && read(file, start, sizeof start) > 0 && memcmp(start, mark, sizeof mark) == 0;
    ql_close_descriptor(&file);
    return marked;
}

static bool is_surplus(const ql_mirror *mirror, const ql_entry *entry, bool made_by_program) {
    return !entry->named && !entry->rewritten && !entry->must_copy && !entry->whole &&
           is_numbered(entry->name) && mirror->checked > (made_by_program ? FEW_ENTRIES : MANY_ENTRIES);
}

static ql_form form_of_file(const ql_mirror *mirror, const ql_entry *entry, const struct stat *real) {
    enum { SMALLEST_DATABASE = 512 };
    if (is_surplus(mirror, entry, entry->author != QL_BY_USER) || access(mirror->real, R_OK) != 0 ||
        (real->st_size >= SMALLEST_DATABASE && is_database(mirror->real)))
        return QL_PLAIN_LINK;
    if (entry->must_copy || entry->whole || entry->rewritten)
        return QL_COPY;
    bool fits = real->st_size <= QL_LARGEST_COPY && (entry->named || mirror->copied < MOST_COPIED_BYTES);
    return fits && (mirror->runs_programs || !(real->st_mode & S_IXUSR)) ? QL_COPY : QL_FILE_LINK;
}

static ql_form form_of_folder(const ql_mirror *mirror, const ql_entry *folder, const ql_entry *entry) {
    if (ql_is_run_folder(mirror->real) || is_surplus(mirror, entry, true))
        return QL_PLAIN_LINK;
    if (entry->must_copy || entry->whole)
        return QL_FOLDER;
    if (!entry->named && *entry->name == '.')
        return QL_FOLDER_LINK;
    long budget = (entry->named || folder->named ? MANY_ENTRIES : FEW_ENTRIES) - (long)mirror->checked;
    if (budget > 0)
        ql_survey(mirror, mirror->real, NULL, &budget);
    return budget >= 0 ? QL_FOLDER : QL_FOLDER_LINK;
}

/* A link of the user's stays a link, since a script may follow it to find its own neighbours. */
static ql_form form_of(const ql_mirror *mirror, const ql_entry *folder, const ql_entry *entry,
                       const struct stat *real, bool is_link) {
    if (entry->on_path)
        return QL_FOLDER;
    if (!S_ISREG(real->st_mode) && !S_ISDIR(real->st_mode))
        return QL_PLAIN_LINK;
    if (mirror->detached)
        return ql_detached_form(mirror, entry, real, is_link);
    if (is_link && !entry->must_copy)
        return S_ISDIR(real->st_mode) ? QL_FOLDER_LINK : QL_FILE_LINK;
    return S_ISDIR(real->st_mode) ? form_of_folder(mirror, folder, entry) : form_of_file(mirror, entry, real);
}

/* ---- Making entries ---- */

static bool write_content(const ql_mirror *mirror, ql_entry *entry, const struct stat *real, int file) {
    ql_writer text = {0}, redirected = {0};
    if (entry->named && entry->author == QL_BY_USER && ql_is_code(mirror->real) &&
        ql_file_read(mirror->real, QL_LARGEST_COPY, &text) == QL_OK && text.size > 0 &&
        !memchr(text.data, 0, text.size))
        ql_mirror_put_redirected(mirror, ql_writer_text(&text), &redirected);
    entry->redirected = redirected.size > 0 && redirected.size != text.size;
    errno = ENOMEM;
    bool written = !text.failed && !redirected.failed &&
                   (entry->redirected ? ql_write_whole(file, redirected.data, redirected.size)
                                      : ql_copy_bytes(mirror->real, 0, real->st_size, file));
    ql_writer_free(&text);
    ql_writer_free(&redirected);
    return written;
}

static bool make_copy(ql_mirror *mirror, ql_entry *entry, const struct stat *real) {
    ql_wardens_hold();
    int file = open(mirror->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool made = file >= 0 && write_content(mirror, entry, real, file) &&
                fchmod(file, (real->st_mode & ACCESSPERMS) | S_IRUSR) == 0 &&
                futimens(file, (struct timespec[]){{0, UTIME_OMIT}, real->st_mtim}) == 0;
    int error = errno;
    if (file >= 0 && close(file) != 0)
        made = false;
    ql_wardens_allow();
    struct stat own;
    if (made && stat(mirror->path, &own) == 0) {
        /* From the copy, since the real file may have changed again. */
        ql_fingerprint(entry->redirected ? mirror->real : mirror->path, entry->redirected ? real : &own,
                       &entry->fingerprint);
        ql_digest_start(mirror->path, own.st_size, QL_LARGEST_COPY, &entry->start);
        mirror->copied += entry->written ? 0 : (uint64_t)own.st_size;
    } else if (file >= 0) {
        unlink(mirror->path);
    }
    errno = error;
    return made;
}

/* A link to a neighbour must lead to the neighbour's copy. */
static bool leads_to_neighbour(const ql_mirror *mirror, const ql_entry *folder, char target[PATH_MAX]) {
    ssize_t length = readlink(mirror->real, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0 && !folder->crowded && ql_path_stays_inside(target);
}

static ql_status make(ql_mirror *mirror, const ql_entry *folder, ql_entry *entry) {
    static const char *const copying[] = {"cp -", "copytree", "rsync ", NULL};
    struct stat real = {0}, own;
    char target[PATH_MAX];
    /* A deck must not be written through a link to a real folder. */
    bool holds_own_file = ql_entry_is_own_file(mirror, true);
    entry->must_copy |= holds_own_file;
    entry->named |= holds_own_file;
    bool plain = entry->guarded || (!entry->on_path && !entry->named &&
                                    (folder->above || (folder->filled && is_numbered(entry->name))));
    if (!plain && lstat(mirror->real, &real) != 0)
        return entry->on_path ? ql_fail(QL_SYSTEM, "cannot find %s: %m", mirror->real) : QL_OK;
    bool is_link = S_ISLNK(real.st_mode),
         is_near = is_link && !holds_own_file && leads_to_neighbour(mirror, folder, target);
    if (is_link && !is_near)
        stat(mirror->real, &real);
    entry->author = S_ISREG(real.st_mode) ? ql_author_of(mirror->real, &real) : QL_BY_USER;
    if (entry->author == QL_BY_RUNNING_PROGRAM && real.st_mtime < ql_watch_begun(mirror->watch))
        entry->author = QL_BY_PROGRAM; /* that of a run which was killed */
    /* A disk that keeps only seconds keeps no signatures. */
    bool may_be_a_programs = entry->author != QL_BY_USER || S_ISDIR(real.st_mode) ||
                             (S_ISREG(real.st_mode) && real.st_mtim.tv_nsec == 0);
    /* Nothing of another evaluation's may appear before it is finished, or while this one is at work. */
    if (entry->author == QL_BY_RUNNING_PROGRAM || (mirror->running && may_be_a_programs))
        return QL_OK;
    entry->whole =
        !entry->on_path &&
        (folder->whole || (entry->named && ql_mentions_name_with(mirror->mentions, entry->name, copying) &&
                           S_ISDIR(real.st_mode)));
    ql_form form = form_of(mirror, folder, entry, &real, is_link);
    if (form == QL_ABSENT)
        return QL_OK;
    bool made = form == QL_FOLDER ? mkdir(mirror->path, 0700) == 0
                : form == QL_COPY ? make_copy(mirror, entry, &real)
                                  : symlink(is_near ? target : mirror->real, mirror->path) == 0;
    if (!made && errno == EFBIG && !entry->must_copy) {
        form = QL_FILE_LINK;
        made = symlink(mirror->real, mirror->path) == 0;
    }
    /* The program may just have made it, or the real file may just have gone. */
    if (!made)
        return errno == EEXIST || errno == ENOENT ? QL_OK : fail_to_write(mirror);
    ql_entry_set_form(mirror, entry, form);
    if (form == QL_FILE_LINK)
        ql_digest_start(mirror->real, real.st_size, 0, &entry->start);
    if (form == QL_FOLDER || form == QL_PLAIN_LINK)
        return QL_OK;
    entry->real = ql_stamp_of(&real);
    ql_mirror_mark_unread(mirror);
    if (lstat(mirror->path, &own) == 0)
        entry->own = ql_stamp_of(&own);
    return QL_OK;
}

/* ---- Updating ---- */

/* An input that has gone is kept, so that the function stays the same. A file that each evaluation writes
 * anew is not worth fetching if it is large. */
static bool is_outdated(const ql_mirror *mirror, const ql_entry *entry) {
    struct stat real;
    if (entry->on_path || (entry->guarded && entry->form == QL_PLAIN_LINK))
        return false;
    if (entry->form == QL_PLAIN_LINK)
        return !entry->listed;
    if (stat(mirror->real, &real) != 0)
        return errno == ENOENT && (!entry->input || entry->written) &&
               (!mirror->running ||
                (entry->form == QL_COPY && entry->author == QL_BY_USER && !entry->touched));
    if (mirror->running)
        return false;
    if (entry->form == QL_FOLDER || entry->form == QL_FOLDER_LINK)
        return !S_ISDIR(real.st_mode) || (entry->form == QL_FOLDER_LINK && entry->must_copy) ||
               (entry->written && !entry->touched && is_surplus(mirror, entry, true));
    if (entry->form == QL_FILE_LINK)
        return entry->must_copy || !ql_stamp_matches(&entry->real, &real);
    bool large = entry->own.size > QL_LARGEST_COPY;
    if (entry->written && !entry->touched && !entry->rewritten && !entry->must_copy && !entry->whole &&
        (large || is_surplus(mirror, entry, true)))
        return true;
    if (large && (entry->touched || entry->rewritten) && !entry->appended)
        return false;
    return ql_author_of(mirror->real, &real) != QL_BY_RUNNING_PROGRAM &&
           (!ql_stamp_matches(&entry->real, &real) || (entry->touched && is_database(mirror->real)));
}

static ql_status bring_folder(ql_mirror *mirror, ql_entry *folder);

static ql_status update(ql_mirror *mirror, ql_entry *folder, ql_entry *entry) {
    if (entry->leftover == QL_TO_HIDE && !mirror->running) {
        ql_tree_remove(mirror->path);
        ql_entry_empty(mirror, entry);
        entry->leftover = QL_HIDDEN;
    }
    if (entry->leftover >= QL_TO_HIDE || ql_entry_is_own_file(mirror, false))
        return QL_OK;
    if (entry->form != QL_ABSENT && is_outdated(mirror, entry)) {
        /* make reads a source only once that has been edited, which must not pass for its first version. */
        if (entry->form == QL_COPY && entry->author == QL_BY_USER && !entry->touched && !entry->written &&
            ql_is_code(mirror->real))
            QL_TRY(ql_watch_note_version(mirror->watch, mirror->real, entry->fingerprint));
        ql_tree_remove(mirror->path);
        ql_entry_empty(mirror, entry);
    }
    if (!mirror->running) {
        entry->written |= entry->touched;
        entry->touched = entry->fresh = false;
    }
    if (entry->form == QL_ABSENT)
        QL_TRY(make(mirror, folder, entry));
    return entry->form == QL_FOLDER ? bring_folder(mirror, entry) : QL_OK;
}

/* They are linked even before they exist, so that the program makes the real files. */
static ql_status add_guarded(ql_mirror *mirror, ql_entry *folder) {
    const ql_writer *names = &mirror->mentions->guarded;
    for (size_t at = 0; at < names->size; at += strlen(ql_writer_text(names) + at) + 1) {
        ql_entry *entry = ql_entry_add(mirror, folder, ql_writer_text(names) + at);
        if (!entry)
            return ql_out_of_memory();
        entry->guarded = true;
    }
    return QL_OK;
}

static ql_status bring_folder(ql_mirror *mirror, ql_entry *folder) {
    QL_TRY(list(mirror, folder));
    QL_TRY(folder->on_path && !folder->above && !mirror->detached ? add_guarded(mirror, folder) : QL_OK);
    QL_TRY(ql_entry_visit(mirror, folder, update));
    if (folder->crowded && !mirror->running)
        ql_mirror_mark_unread(mirror);
    return QL_OK;
}

ql_status ql_mirror_bring(ql_mirror *mirror) {
    return bring_folder(mirror, mirror->root);
}
