/* A mirror that publishes nothing. A write through a link would reach the real file, so it copies far more.
 */
#include "mirror/entry.h"

#include <unistd.h>

enum { MOST_COPIED_BYTES = 256 << 20, MOST_ENTRIES = 20000 };

void ql_mirror_detach(ql_mirror *mirror) {
    mirror->detached = true;
}

static ql_form form_of_folder(const ql_mirror *mirror, const ql_entry *entry) {
    if (ql_is_run_folder(mirror->real))
        return QL_PLAIN_LINK;
    if (entry->named || entry->whole)
        return QL_FOLDER;
    long budget = *entry->name == '.' ? -1 : MOST_ENTRIES;
    if (budget > 0)
        ql_survey(mirror, mirror->real, NULL, &budget);
    return budget >= 0 ? QL_FOLDER : QL_FOLDER_LINK;
}

/* What an earlier evaluation wrote is likely to be written again, so it is left out rather than linked. */
ql_form ql_detached_form(const ql_mirror *mirror, const ql_entry *entry, const struct stat *real,
                         bool is_link) {
    if (S_ISDIR(real->st_mode))
        return is_link && !entry->must_copy ? QL_FOLDER_LINK : form_of_folder(mirror, entry);
    bool is_users = entry->author == QL_BY_USER;
    if (access(mirror->real, R_OK) != 0 || (is_users && !mirror->runs_programs && (real->st_mode & S_IXUSR)))
        return QL_PLAIN_LINK;
    if (entry->whole || mirror->copied + (uint64_t)real->st_size <= MOST_COPIED_BYTES ||
        (entry->named && (!is_users || real->st_size <= QL_LARGEST_COPY)))
        return QL_COPY;
    return is_users ? QL_FILE_LINK : QL_ABSENT;
}

bool ql_mirror_is_unchanged(const ql_mirror *mirror, const char *path, const struct stat *facts) {
    char parts[PATH_MAX], *rest = parts;
    if (ql_path_join(parts, "", path + (mirror->real - mirror->path)) != QL_OK)
        return false;
    const ql_entry *entry = mirror->root;
    for (const char *part; entry && (part = strsep(&rest, "/"));)
        entry = *part ? ql_entry_find(entry, part) : entry;
    if (!entry || entry->form == QL_ABSENT || entry->form == QL_FOLDER)
        return false;
    return entry->form == QL_COPY ? ql_stamp_matches(&entry->own, facts) : S_ISLNK(facts->st_mode);
}
