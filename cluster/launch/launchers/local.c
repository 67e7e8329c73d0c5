/* Hosts on the root's own machine. */
#include "launch/launchers/launcher.h"

static bool reaches(const ql_listed_host *host) {
    return !host->ssh;
}

static void write_command(const ql_listed_host *host, const char *const *command, ql_writer *words) {
    ql_put_word(words, host->program ? host->program : command[0]);
    while (*++command)
        ql_put_word(words, *command);
}

static bool read_ending(int *wait_status) { /* NOLINT(readability-non-const-parameter): the table's type */
    (void)wait_status;
    return true;
}

const ql_launcher ql_launcher_local = {reaches, write_command, read_ending, NULL};
