/* Handing all the files of a detached program to the user. */
#include "program/program.h"

#include <quadlink/internal/files.h>
#include <quadlink/runtime.h>

#include <errno.h>
#include <unistd.h>

typedef struct {
    const ql_runner *runner;
    const char *folder;
    const ql_mirror *mirror; /* of what is being walked, or NULL */
} leaving;

/* It replaces nothing. A link into the private folders would soon lead nowhere, so it gives its file. */
static bool place(const leaving *self, const ql_tree_entry *found, char *to) {
    for (char *slash = to + strlen(self->folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(to, 0777);
    }
    if (S_ISREG(found->facts->st_mode))
        return link(found->path, to) == 0 || ql_file_copy(found->path, to, false);
    char target[PATH_MAX];
    struct stat facts;
    ssize_t length = readlink(found->path, target, sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';
    const char *home = self->runner->warden.home;
    return strncmp(target, home, strlen(home)) == 0 && stat(target, &facts) == 0 && S_ISREG(facts.st_mode)
               ? ql_file_copy(target, to, false)
               : symlink(target, to) == 0;
}

static ql_status leave(ql_tree_entry *found, void *context) {
    const leaving *self = context;
    mode_t mode = found->facts->st_mode;
    found->skip = S_ISDIR(mode) && strcmp(basename(found->path), "__pycache__") == 0;
    if ((!S_ISREG(mode) && !S_ISLNK(mode)) ||
        (self->mirror && ql_mirror_is_unchanged(self->mirror, found->path, found->facts)))
        return QL_OK;
    char to[PATH_MAX], beside[PATH_MAX];
    QL_TRY(ql_path_join(to, self->folder, found->below));
    if (place(self, found, to))
        return QL_OK;
    if (errno == EEXIST || errno == ENOTDIR) {
        QL_TRY(ql_path_join(beside, self->folder, "QL_SCRATCH"));
        QL_TRY(ql_path_join(to, beside, found->below));
        if (place(self, found, to))
            return QL_OK;
    }
    return ql_fail(QL_SYSTEM, "cannot write %s: %m", to);
}

static ql_status leave_all(leaving *self, const char *top) {
    return *top && access(top, F_OK) == 0 ? ql_tree_walk(top, false, leave, self) : QL_OK;
}

ql_status ql_program_leave_files(void *workspace, const char *folder) {
    ql_runner *runner = workspace;
    /* A worker may write its files as it leaves. */
    ql_close_descriptor(&runner->input);
    if (!runner->program->style->one_request)
        (void)ql_runner_converse(runner, false, ql_stopwatch_read(&runner->watch) + QL_SECOND);
    ql_runner_stop(runner);
    leaving self = {runner, folder, runner->folder.mirror};
    QL_TRY(leave_all(&self, self.mirror ? ql_mirror_folder(self.mirror) : runner->work));
    self.mirror = NULL;
    return leave_all(&self, runner->scratch);
}
