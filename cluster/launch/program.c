/* `quadlink launch`. It starts only the root, whose ql_node_main starts the rest, and stays outside the run
 * so that it can tell of a root that crashes. */
#include "launch/callbacks.h"
#include "launch/children/children.h"
#include "launch/children/records.h"

#include <quadlink/internal/exit_status.h>

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const ql_program_launch *launch;
    ql_launch_callbacks callbacks;
    ql_children *root;
    atomic_int output_error; /* why stdout refused a line */
} supervision;

static bool is_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode) && access(path, X_OK) == 0;
}

static ql_status try_folder(const char *folder, size_t length, const char *name, ql_writer *path) {
    path->size = 0;
    if (name[0] != '/' && (length == 0 || folder[0] != '/')) {
        char *working = getcwd(NULL, 0);
        if (!working)
            return ql_fail(QL_SYSTEM, "cannot find the working folder: %m");
        ql_put_format(path, "%s/", working);
        free(working);
    }
    ql_put_format(path, "%.*s%s%s", (int)length, folder, length ? "/" : "", name);
    QL_TRY(ql_writer_status(path));
    return is_program(ql_writer_text(path)) ? QL_OK : QL_INVALID;
}

/* As a shell would, but absolute, since other machines have other PATHs. */
static ql_status locate(const char *name, ql_writer *path) {
    const char *folders = strchr(name, '/') ? "" : getenv("PATH");
    while (strncmp(name, "./", 2) == 0 && name[2] != '/')
        name += 2;
    for (const char *folder = folders; folder;) {
        size_t length = strcspn(folder, ":");
        ql_status status = try_folder(folder, length, name, path);
        if (status != QL_INVALID)
            return status;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    if (is_program(name))
        return ql_fail(QL_INVALID, "the program %s is not on the PATH; write ./%s", name, name);
    return ql_fail(QL_INVALID, "the program %s is %s", name,
                   access(name, F_OK) ? "missing" : "not executable");
}

static void print(int stream, const char *line, size_t size, void *context) {
    supervision *watch = context;
    if (!ql_record_write(stream, QL_RECORD_PLAIN, line, size) && stream == STDOUT_FILENO)
        watch->output_error = errno;
}

/* Gives the signal that the program was stopped with, or 0. */
static int await_end(supervision *watch, ql_child_state *state) {
    const ql_program_launch *launch = watch->launch;
    ql_time hint_at = ql_after(10 * QL_SECOND), kill_at = QL_FOREVER;
    int stopped_by = 0;
    while (!(*state = ql_children_state(watch->root, 0)).ended) {
        int number = watch->output_error == EPIPE ? SIGPIPE : launch->stop_signal(launch->context);
        if (number && !stopped_by) {
            ql_children_signal(watch->root, stopped_by = number);
            kill_at = ql_after(5 * QL_SECOND);
        }
        if (ql_now() >= kill_at)
            ql_children_signal(watch->root, SIGKILL);
        if (!state->entered && ql_now() >= hint_at) {
            ql_say(&watch->callbacks, "%s has not called ql_node_main yet", launch->command[0]);
            hint_at = QL_FOREVER;
        }
        usleep(QL_POLL_INTERVAL / QL_MICROSECOND / 5);
    }
    return stopped_by;
}

static ql_status supervise(supervision *watch, const char **command, int *exit_status) {
    static const ql_listed_host this_machine;
    const ql_program_launch *launch = watch->launch;
    ql_orders orders = {.placement = launch->placement,
                        .topology = launch->topology,
                        .command = command,
                        .root = launch->join,
                        .nodes = launch->nodes,
                        .waits = launch->waits};
    QL_TRY(ql_children_new(&(ql_children_settings){print, watch, .callbacks = &watch->callbacks}, 1,
                           &watch->root));
    QL_TRY(
        ql_children_add(watch->root, launch->join ? -1 : ql_launch_rank(), &this_machine, command, &orders));
    QL_TRY(ql_children_start(watch->root));
    ql_child_state state;
    int stopped_by = await_end(watch, &state);
    *exit_status = stopped_by ? QL_EXIT_SIGNALLED + stopped_by : state.exit_status;
    if (*exit_status > QL_EXIT_SIGNALLED)
        return QL_OK;
    if (!state.entered && state.exit_status < QL_EXIT_CANNOT_RUN)
        return ql_fail(
            QL_INVALID,
            "%s exited with status %d without calling ql_node_main, so no node ran; launch is for a "
            "program whose main returns ql_node_main(...)",
            launch->command[0], state.exit_status);
    if (!state.entered)
        return ql_fail(QL_INVALID, "%s could not be run", launch->command[0]);
    if (watch->output_error)
        return ql_fail(QL_SYSTEM, "cannot write to standard output: %s", strerror(watch->output_error));
    return QL_OK;
}

ql_status ql_launch_program(const ql_program_launch *launch, int *exit_status) {
    *exit_status = 0;
    const ql_placement *placement = &launch->placement;
    if ((placement->listen && !*placement->listen) || (placement->key_file && !*placement->key_file) ||
        (launch->join && !*launch->join))
        return ql_fail(QL_INVALID, "the address or the key's file is empty");
    size_t count = 0;
    while (launch->command[count])
        count++;
    if (count == 0)
        return ql_fail(QL_MISUSE, "there is no program to launch");
    supervision watch = {.launch = launch, .callbacks = {.say = launch->say, .context = launch->context}};
    ql_writer path = {0};
    const char **command = (const char **)calloc(count + 1, sizeof *command);
    ql_status status = command ? locate(launch->command[0], &path) : ql_out_of_memory();
    if (status == QL_OK) {
        memcpy((void *)command, (const void *)launch->command, count * sizeof *command);
        command[0] = ql_writer_text(&path);
        status = supervise(&watch, command, exit_status);
    }
    ql_children_free(watch.root, 0);
    free((void *)command);
    ql_writer_free(&path);
    return status;
}
