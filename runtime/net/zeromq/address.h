/* Addresses of the form tcp://HOST:PORT. libzmq is given only numbers, since it binds no name, and dials a
 * name that does not resolve for ever. These calls block, so they belong in ql_blocking. */
#ifndef RUNTIME_NET_ZEROMQ_ADDRESS_H
#define RUNTIME_NET_ZEROMQ_ADDRESS_H

#include <quadlink/internal/codec.h>

/* Turns a list of addresses into one of numeric addresses, each followed by a zero byte. A name that does not
 * resolve is left out, unless that leaves nothing. */
ql_status ql_addresses_resolve(const char *addresses, ql_writer *numeric);

/* Gives a listening descriptor, and the addresses that lead to it, separated by spaces. */
ql_status ql_address_listen(const char *address, int *descriptor, ql_writer *reachable_at);

#endif
