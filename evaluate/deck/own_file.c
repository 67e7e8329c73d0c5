#include "deck/own_file.h"

#include "files/bundle.h"
#include "process/warden.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/files.h>
#include <quadlink/internal/settings.h>

#include <fcntl.h>
#include <unistd.h>

ql_status ql_own_file_name(const ql_yaml *node, const char *what, char **name) {
    enum { LONGEST = 1000 };
    const char *text;
    char simple[PATH_MAX];
    QL_TRY(ql_yaml_text(node, what, &text));
    ql_bundle_name("/", text, simple);
    if (!*simple || !ql_path_stays_inside(text) || text[strlen(text) - 1] == '/' || strlen(text) > LONGEST)
        return ql_yaml_fail(node,
                            "%s must be a file inside the program's folder, such as case/input.txt, not "
                            "\"%.100s\"",
                            what, text);
    return (*name = strdup(simple)) ? QL_OK : ql_out_of_memory();
}

static ql_status clear_way(const char *folder, const char *name, bool makes_folders, char path[PATH_MAX]) {
    struct stat facts;
    QL_TRY(ql_path_join(path, folder, name));
    for (char *slash = path + strlen(path) - strlen(name); (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) && unlink(path) != 0)
            return ql_fail(QL_SYSTEM, "cannot remove %s: %m", path);
        if (makes_folders)
            mkdir(path, 0755); /* a failure shows when the file is made */
    }
    ql_tree_remove(path);
    return lstat(path, &facts) != 0 ? QL_OK : ql_fail(QL_SYSTEM, "cannot remove %s", path);
}

ql_status ql_own_file_remove(const char *folder, const char *name) {
    char path[PATH_MAX];
    return clear_way(folder, name, false, path);
}

ql_status ql_own_file_write(const char *folder, const char *name, const ql_writer *content, bool executable) {
    char path[PATH_MAX];
    QL_TRY(clear_way(folder, name, true, path));
    ql_wardens_hold();
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0755 : 0644);
    bool written = file >= 0 && ql_write_whole(file, content->data, content->size);
    if (file >= 0 && close(file) != 0)
        written = false;
    ql_status status =
        written ? QL_OK
                : ql_fail(QL_SYSTEM, "cannot write %s: %m; TMPDIR says where private folders go", path);
    ql_wardens_allow();
    return status;
}
