#include "process/helper.h"

#include <quadlink/internal/error.h>

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

/* Neither holds "quadlink", so that killing the hosts by name leaves the wardens to clean up. */
const char ql_warden_name[] = "ql-warden", ql_loader_name[] = "ql-library";

/* A warden runs whatever it is told, so a privileged program never becomes one. */
ql_status ql_helper_check_possible(void) {
    if (getauxval(AT_SECURE))
        return ql_fail(QL_SYSTEM,
                       "a set-user-ID program, or one with file capabilities, cannot run a fitness "
                       "command, worker or library");
    return QL_OK;
}

/* The priority puts it before the program's own constructors. */
__attribute__((constructor(101))) static void turn_aside(void) {
    bool warden = strcmp(program_invocation_name, ql_warden_name) == 0;
    if ((!warden && strcmp(program_invocation_name, ql_loader_name) != 0) || getauxval(AT_SECURE))
        return;
    prctl(PR_SET_NAME, program_invocation_name);
    if (warden)
        ql_warden_main();
    ql_loader_main();
}
