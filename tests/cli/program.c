#include "program.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a hang takes this long, even under a sanitizer on a busy machine. */
enum { PATIENCE_MS = 240000, WORD_LIMIT = 128, CANNOT_START = 127 };

static program *newest; /* keeps every program reachable, so that no test need free one */

static size_t append_words(const char **words, size_t count, const char *const *more) {
    for (; more && *more; more++) {
        assert_true(count + 1 < WORD_LIMIT);
        words[count++] = *more;
    }
    return count;
}

/* Only the soft limit, which a build for coverage must lift again to write its counts. */
static void limit_file_size(size_t bytes) {
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) == 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, size.rlim_max});
}

static void become_program(const char **words, const launch_options *options, int out, int err) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    unsetenv("NO_COLOR");
    setenv("TERM", "xterm", 1);
    for (const char *const *setting = options->environment; setting && *setting; setting++)
        putenv((char *)*setting);
    if (options->file_size_limit)
        limit_file_size(options->file_size_limit);
    if (options->output)
        out = open(options->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int in = open(options->input ? options->input : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(in, STDIN_FILENO) >= 0 && dup2(options->terminal_columns ? err : out, STDOUT_FILENO) >= 0 &&
        dup2(err, STDERR_FILENO) >= 0) {
        if (options->closed_output)
            close(STDOUT_FILENO);
        execvp(words[0], (char *const *)words);
    }
    perror(words[0]);
    _exit(CANNOT_START);
}

static void open_error_stream(int columns, int ends[2]) {
    if (columns == 0) {
        assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
        return;
    }
    struct winsize size = {.ws_row = 24, .ws_col = (unsigned short)columns};
    assert_int_equal(openpty(&ends[0], &ends[1], NULL, NULL, &size), 0);
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
}

program *start_quadlink(const char *const *arguments, const launch_options *options) {
    static const launch_options defaults;
    options = options ? options : &defaults;
    const char *words[WORD_LIMIT] = {0};
    size_t count = append_words(words, 0, options->wrapper);
    words[count++] = BUILD_FOLDER "/quadlink";
    append_words(words, count, arguments);

    int ends[2] = {-1, -1};
    open_error_stream(options->terminal_columns, ends);
    program *started = malloc(sizeof *started);
    assert_non_null(started);
    *started = (program){.err = strdup(""),
                         .out_descriptor = memfd_create("stdout", MFD_CLOEXEC),
                         .err_descriptor = ends[0],
                         .older = newest};
    newest = started;
    started->pid = fork();
    assert_true(started->pid >= 0);
    if (started->pid == 0)
        become_program(words, options, started->out_descriptor, ends[1]);
    close(ends[1]);
    return started;
}

/* False at the end of the stream. */
static bool read_more(program *running) {
    enum { CHUNK = 4096 };
    if (poll(&(struct pollfd){.fd = running->err_descriptor, .events = POLLIN}, 1, PATIENCE_MS) == 0) {
        kill(running->pid, SIGKILL);
        fail_msg("quadlink hangs, having written: %s", running->err);
    }
    char *larger = realloc(running->err, running->err_size + CHUNK + 1);
    assert_non_null(larger);
    running->err = larger;
    ssize_t got = read(running->err_descriptor, running->err + running->err_size, CHUNK);
    running->err_size += got > 0 ? (size_t)got : 0;
    running->err[running->err_size] = '\0';
    return got > 0;
}

void await_text(program *running, const char *text) {
    const char *found = NULL;
    while (!(found = strstr(running->err + running->err_awaited, text)))
        if (!read_more(running))
            fail_msg("quadlink ended without writing \"%s\": %s", text, running->err);
    running->err_awaited = (size_t)(found - running->err) + strlen(text);
}

const char *await_address(program *root) {
    static char address[64];
    await_text(root, "listening at ");
    size_t start = root->err_awaited;
    await_text(root, "\n");
    assert_int_equal(sscanf(root->err + start, "%63s", address), 1);
    return address;
}

void send_signal(const program *running, int number) {
    assert_int_equal(kill(running->pid, number), 0);
}

program *finish(program *running, int status) {
    while (read_more(running))
        continue;
    int ending = 0;
    assert_int_equal(waitpid(running->pid, &ending, 0), running->pid);
    running->status = WIFEXITED(ending) ? WEXITSTATUS(ending) : -WTERMSIG(ending);

    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", running->out_descriptor);
    running->out = read_text_file(path);
    close(running->out_descriptor);
    close(running->err_descriptor);
    if (running->status != status)
        fail_msg("expected status %d, got %d, with stderr: %s", status, running->status, running->err);
    return running;
}
