/* Signs of life in a peer from which nothing has come. On a busy machine its messages may be waiting for one
 * of our threads to get a core, or for one of its own. */
#ifndef RUNTIME_NET_ZEROMQ_LIFE_H
#define RUNTIME_NET_ZEROMQ_LIFE_H

#include <quadlink/runtime.h>

/* A program, as its greeting gives it. */
typedef struct {
    /* The same for programs that share a kernel, its process ids and its network; 0 if it is not known. */
    uint64_t machine;
    uint64_t pid;
} ql_whereabouts;

ql_whereabouts ql_own_whereabouts(void);
/* Whether the peer is another program on this machine, and has a thread that is running or waits for a core.
 */
bool ql_peer_is_runnable(ql_whereabouts own, ql_whereabouts peer);

/* How long ago the kernel last received data on this TCP socket; 0 while any is unread, and QL_FOREVER if it
 * cannot tell. */
ql_time ql_socket_silence(int descriptor);

#endif
