#include "program/surroundings.h"

#include "program/sources.h"

#include <quadlink/internal/exit_status.h>
#include <quadlink/internal/pace.h>

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* A file system with no fixed size, or no fixed number of files, gives 0 as its total. */
static bool is_full(const char *folder) {
    enum { LEAST_BYTES = 64 << 10 };
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return false;
    uint64_t blocks =
        disk.f_bavail * disk.f_frsize < LEAST_BYTES && geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
    return (disk.f_blocks > 0 && blocks * disk.f_frsize < LEAST_BYTES) ||
           (disk.f_files > 0 && disk.f_ffree == 0);
}

/* A shell script goes on after such a message, and prints an answer from half a file. By then it may have
 * removed what filled the disk. */
static const char *find_complaint(const ql_tail *errors) {
    static const char *const complaints[] = {"No space left on device", "Disk quota exceeded",
                                             "Too many open files in system", "Cannot fork",
                                             "fork: Resource temporarily unavailable"};
    for (size_t i = 0; errors->bytes.size > 0 && i < sizeof complaints / sizeof *complaints; i++)
        if (memmem(errors->bytes.data, errors->bytes.size, complaints[i], strlen(complaints[i])))
            return complaints[i];
    return NULL;
}

/* What a void attempt wrote would keep the disk full until this node's next turn, which may never come. Other
 * nodes' programs may have lost a write meanwhile, and they must learn of it although there is room again. */
static bool was_full(ql_runner *runner, int64_t lasted_ns) {
    _Atomic int64_t *full_ns = &((ql_program *)runner->program)->full_ns;
    if (!is_full(runner->warden.home))
        return *full_ns && *full_ns > ql_real_now() - lasted_ns;
    *full_ns = ql_real_now();
    ql_runner_give_up_space(runner);
    *full_ns = ql_real_now();
    return true;
}

ql_status ql_check_surroundings(ql_runner *runner, int64_t lasted_ns, bool with_disk) {
    if (with_disk && was_full(runner, lasted_ns))
        return ql_fail(QL_SYSTEM, "the disk that holds %s is full; TMPDIR says where private folders go",
                       runner->warden.home);
    const char *complaint = find_complaint(&runner->output.errors);
    return complaint ? ql_fail(QL_SYSTEM, "%s said \"%s\"", runner->invocation->subject, complaint) : QL_OK;
}

/* ---- Files that cannot be run ---- */

static bool has_windows_line_ends(const char *path) {
    char start[256] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool known = file >= 0 && read(file, start, sizeof start - 1) > 0;
    ql_close_descriptor(&file);
    return known && strncmp(start + strcspn(start, "\r\n"), "\r\n", 2) == 0;
}

static ql_status explain_script(const ql_fitness_source *script, void *context) {
    const ql_runner *runner = context;
    if (has_windows_line_ends(script->path))
        return ql_fail(QL_FAILED, "%s has Windows line ends (CRLF), which dos2unix converts, so %s",
                       script->name, ql_error_text());
    if (WEXITSTATUS(runner->ending.wait_status) == QL_EXIT_CANNOT_RUN && ql_is_on_noexec_disk(script->path))
        return ql_fail(QL_FAILED, "%s is on a disk that is mounted noexec (%s), so %s", script->name,
                       runner->work[0] ? "set TMPDIR to another" : "move it to another", ql_error_text());
    return QL_OK;
}

/* A shell exits with 127 for a command that it cannot find, 126 for one that it may not run, and 2 for a
 * syntax error. A carriage return can cause each. */
void ql_explain_refusal_to_run(const ql_runner *runner) {
    int status = WIFEXITED(runner->ending.wait_status) ? WEXITSTATUS(runner->ending.wait_status) : 0;
    const ql_writer *errors = &runner->output.errors.bytes;
    bool syntax = status == 2 && errors->size > 0 && memmem(errors->data, errors->size, "yntax error", 11);
    const ql_program *program = runner->program;
    if (program->keys.shell && (status == QL_EXIT_CANNOT_RUN || status == QL_EXIT_NOT_FOUND || syntax))
        (void)ql_visit_scripts(program, runner->work[0] ? runner->work : program->keys.folder, explain_script,
                               (void *)runner);
}
