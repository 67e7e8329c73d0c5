/* Helper processes are this very program, started again under a name that makes it turn aside before main.
 * So there is nothing more to install on a host, and a user's own program that runs jobs needs no code for
 * them. A bare fork would not do: it would hold on to the host's memory and to other threads' locks. */
#ifndef GA_FITNESS_PROCESS_HELPER_H
#define GA_FITNESS_PROCESS_HELPER_H

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/pace.h>

#define QL_OWN_PROGRAM "/proc/self/exe"
/* Neither holds "quadlink", so that killing the hosts by name leaves the wardens to clean up. */
#define QL_WARDEN_NAME "ql-warden"
#define QL_LOADER_NAME "ql-library"

_Noreturn void ql_warden_main(void);
_Noreturn void ql_loader_main(void);

#endif
