/* Helper processes are this very program, started again under a name that makes it turn aside before main.
 * So there is nothing more to install on a host, and a user's own program that runs jobs needs no code for
 * them. A bare fork would not do: it would hold on to the host's memory and to other threads' locks. */
#ifndef EVALUATE_PROCESS_HELPER_H
#define EVALUATE_PROCESS_HELPER_H

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/pace.h>
#include <quadlink/status.h>

#define QL_OWN_PROGRAM "/proc/self/exe"
/* These lie beside the code that turns aside, so that no static link can have the one without the other. */
extern const char ql_warden_name[], ql_loader_name[];

/* QL_SYSTEM if this program would run its main again in place of a helper. */
ql_status ql_helper_check_possible(void);

_Noreturn void ql_warden_main(void);
_Noreturn void ql_loader_main(void);

#endif
