/* Hosts on other machines. The command is always `ssh HOST LINE`, with no option of ours, so that whatever
 * QUADLINK_SSH names need understand no more than that. */
#include "launch/launchers/launcher.h"
#include "launch/orders.h"

#include <quadlink/internal/exit_status.h>

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool reaches(const ql_listed_host *host) {
    return host->ssh != NULL;
}

/* In the one way that sh, csh and fish all read alike. */
static void put_quoted(ql_writer *line, const char *word) {
    ql_put_format(line, " '");
    for (; *word; word++)
        ql_put_format(line, strchr("'\\!", *word) ? "'\\%c'" : "%c", *word);
    ql_put_format(line, "'");
}

static void write_command(const ql_listed_host *host, const char *const *command, ql_writer *words) {
    /* The shell stays, because ssh does not pass on the signal that killed a command, and a shell does. Then
     * it ends whatever the host left behind, if it leads a group, as it does under sshd. */
    static const char script[] =
        "cd \"$1\" 2>/dev/null; shift; " QL_HOST_VARIABLE "=0; export " QL_HOST_VARIABLE "; \"$@\"; "
        "s=$?; trap \"\" TERM; kill -TERM -$$ 2>/dev/null; exit $s";
    const char *ssh = getenv("QUADLINK_SSH");
    ql_put_word(words, "/bin/sh");
    ql_put_word(words, "-c");
    ql_put_format(words, "exec %s \"$@\"", ssh && *ssh ? ssh : "ssh");
    ql_put_u8(words, 0);
    ql_put_word(words, "QUADLINK_SSH");
    ql_put_word(words, host->ssh);

    char *folder = getcwd(NULL, 0);
    ql_put_format(words, "exec sh -c");
    put_quoted(words, script);
    put_quoted(words, "sh");
    put_quoted(words, folder ? folder : ".");
    put_quoted(words, host->program ? host->program : command[0]);
    while (*++command)
        put_quoted(words, *command);
    ql_put_u8(words, 0);
    free(folder);
}

static bool read_ending(int *wait_status) {
    enum { SSH_FAILED = 255 };
    int status = WIFEXITED(*wait_status) ? WEXITSTATUS(*wait_status) : 0;
    if (status > QL_EXIT_SIGNALLED && status - QL_EXIT_SIGNALLED < NSIG)
        *wait_status = W_EXITCODE(0, status - QL_EXIT_SIGNALLED);
    return status != SSH_FAILED;
}

const ql_launcher ql_launcher_ssh = {reaches, write_command, read_ending, NULL};
