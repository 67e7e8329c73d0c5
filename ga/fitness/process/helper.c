#include "fitness/process/helper.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

/* The priority puts it before the program's own constructors. */
__attribute__((constructor(101))) static void turn_aside(void) {
    bool warden = strcmp(program_invocation_name, QL_WARDEN_NAME) == 0;
    if ((!warden && strcmp(program_invocation_name, QL_LOADER_NAME) != 0) || getauxval(AT_SECURE))
        return;
    prctl(PR_SET_NAME, program_invocation_name);
    if (warden)
        ql_warden_main();
    ql_loader_main();
}
