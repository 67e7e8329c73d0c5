#include "command.h"
#include "show/terminal.h"

int ql_exit_status(ql_status status) {
    if (status == QL_OK)
        return QL_EXIT_DONE;
    ql_print_error(ql_error_text());
    return status == QL_INVALID ? QL_EXIT_BAD_INPUT : QL_EXIT_FAILED;
}
