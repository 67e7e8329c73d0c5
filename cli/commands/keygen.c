#include "command.h"
#include "show/terminal.h"

#include <quadlink/internal/net.h>

static const struct poptOption flags[] = {POPT_TABLEEND};

static int keygen(const ql_arguments *arguments) {
    const char *path = arguments->operands[0];
    ql_key key;
    ql_status status = ql_key_generate(&key);
    if (status == QL_OK)
        status = ql_key_write(&key, path);
    if (status == QL_OK)
        ql_print(stdout, "Saved in %s. Whoever has a copy can join your runs and read their data.\n", path);
    return ql_exit_status(status);
}

const ql_command ql_command_keygen = {
    .name = "keygen",
    .operands = {"FILE"},
    .summary = "make a cluster key, for --listen and join",
    .details = "Writes a new key to a file that only you can read, and never overwrites one. Copy it\n"
               "to each machine that is to join, as with scp -p.\n",
    .flags = flags,
    .run = keygen,
};
