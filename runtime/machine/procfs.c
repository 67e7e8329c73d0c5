#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/procfs.h>

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void ql_procfs_read(pid_t pid, const char *name, ql_writer *out) {
    char path[64], piece[1024];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    out->size = 0;
    for (ssize_t size; file >= 0 && (size = read(file, piece, sizeof piece)) > 0;)
        ql_put_raw(out, piece, (size_t)size);
    ql_close_descriptor(&file);
    ql_put_u8(out, 0);
    if (out->failed)
        ql_writer_free(out);
    else
        out->size--;
}

ql_procfs_status ql_procfs_status_of(pid_t pid) {
    ql_writer line = {0};
    ql_procfs_status status = {0};
    ql_procfs_read(pid, "stat", &line);
    /* The name may hold anything. After it come the state, parent, group, session and terminal. */
    char *at = strrchr(ql_writer_text(&line), ')');
    if (at && strlen(at) > strlen(") S ")) {
        status.parent = (pid_t)strtol(at + strlen(") S "), &at, 10);
        status.group = (pid_t)strtol(at, &at, 10);
        (void)strtol(at, &at, 10);
        status.has_terminal = strtol(at, NULL, 10) != 0;
    }
    ql_writer_free(&line);
    return status;
}

bool ql_procfs_shares_variable(pid_t pid, const char *name) {
    const char *value = getenv(name);
    if (!value)
        return false;
    ql_writer variables = {0};
    ql_procfs_read(pid, "environ", &variables);
    const char *first = ql_writer_text(&variables);
    size_t length = strlen(name);
    bool shared = false;
    for (const char *at = first; !shared && at < first + variables.size; at += strlen(at) + 1)
        shared = strncmp(at, name, length) == 0 && at[length] == '=' && strcmp(at + length + 1, value) == 0;
    ql_writer_free(&variables);
    return shared;
}

int ql_environment_number(const char *name) {
    const char *text = getenv(name);
    if (!text || !isdigit((unsigned char)*text))
        return -1;
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    return *end || number > INT_MAX ? -1 : (int)number;
}
