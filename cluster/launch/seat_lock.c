#include "launch/seat_lock.h"

#include <quadlink/internal/descriptors.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The name of an abstract socket leaves no file, and is free again however its owner ends. Nobody listens on
 * it. */
bool ql_seat_lock_take(const ql_orders *orders, int *descriptor) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "quadlink-%016" PRIx64 "-%d-%.68s",
             orders->run, orders->place, orders->label);
    *descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*descriptor < 0 || bind(*descriptor, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    bool is_taken = errno == EADDRINUSE;
    ql_close_descriptor(descriptor);
    return !is_taken;
}
