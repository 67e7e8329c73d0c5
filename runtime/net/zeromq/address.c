#include "net/zeromq/address.h"

#include <quadlink/internal/error.h>

#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SCHEME "tcp://"

typedef struct {
    char host[256], port[6]; /* for any port, "0" */
} place;

static bool split(const char *address, size_t length, place *where) {
    if (length <= strlen(SCHEME) || strncmp(address, SCHEME, strlen(SCHEME)) != 0)
        return false;
    const char *host = address + strlen(SCHEME), *end = address + length;
    const char *colon = memrchr(host, ':', (size_t)(end - host));
    if (!colon || colon == host || colon + 1 == end || end - colon > (int)sizeof where->port)
        return false;
    bool bracketed = *host == '[' && colon[-1] == ']';
    size_t letters = (size_t)(colon - host) - (bracketed ? 2 : 0);
    if (!letters || letters >= sizeof where->host || (!bracketed && memchr(host, ':', letters)))
        return false;
    *where = (place){0};
    memcpy(where->host, host + bracketed, letters);
    memcpy(where->port, colon + 1, (size_t)(end - colon - 1));
    if (strcmp(where->port, "*") == 0)
        where->port[0] = '0';
    return !where->port[strspn(where->port, "0123456789")] && strtol(where->port, NULL, 10) <= UINT16_MAX;
}

static ql_status parse(const char *address, size_t length, place *where) {
    if (split(address, length, where))
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "\"%.*s\" is not an address; write tcp://HOST:PORT, with a port up to 65535 and an IPv6 "
                   "address in brackets",
                   (int)length, address);
}

static ql_status look_up(const place *where, ql_status if_unknown, struct addrinfo **found) {
    int failure =
        getaddrinfo(where->host, where->port,
                    &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, found);
    if (failure)
        return ql_fail(if_unknown,
                       "the host name \"%s\" does not resolve: %s; check it, or give an IP address",
                       where->host, gai_strerror(failure));
    return QL_OK;
}

static void put_numeric(ql_writer *out, const struct sockaddr *address, const char *port) {
    bool six = address->sa_family == AF_INET6;
    char host[NI_MAXHOST] = "";
    getnameinfo(address, six ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host, sizeof host,
                NULL, 0, NI_NUMERICHOST);
    ql_put_format(out, six ? SCHEME "[%s]:%s" : SCHEME "%s:%s", host, port);
}

ql_status ql_addresses_resolve(const char *addresses, ql_writer *numeric) {
    ql_status status;
    const char *at = addresses + strspn(addresses, " ");
    do {
        size_t length = strcspn(at, " ");
        place where;
        QL_TRY(parse(at, length, &where));
        if (strcmp(where.host, "*") == 0 || strtol(where.port, NULL, 10) == 0)
            return ql_fail(QL_INVALID, "cannot dial \"%.*s\"; name the host and the port that it listens on",
                           (int)length, at);
        struct addrinfo *found;
        if ((status = look_up(&where, QL_SYSTEM, &found)) == QL_OK) {
            for (const struct addrinfo *each = found; each; each = each->ai_next) {
                put_numeric(numeric, each->ai_addr, where.port);
                ql_put_u8(numeric, 0);
            }
            freeaddrinfo(found);
        }
        at += length + strspn(at + length, " ");
    } while (*at);
    QL_TRY(ql_writer_status(numeric));
    return numeric->size ? QL_OK : status;
}

/* ---- Listening ---- */

/* -1, with errno set, on failure. */
static int listen_at(const struct sockaddr *address, socklen_t size) {
    int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->sa_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(descriptor, address, size) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

/* Takes the first of the host's addresses that this machine has. */
static ql_status listen_on_host(const char *address, const place *where, int *descriptor) {
    struct addrinfo *found;
    QL_TRY(look_up(where, QL_INVALID, &found));
    int cause = 0;
    *descriptor = -1;
    for (struct addrinfo *each = found; each && *descriptor < 0 && cause != EADDRINUSE; each = each->ai_next)
        if ((*descriptor = listen_at(each->ai_addr, each->ai_addrlen)) < 0)
            cause = errno;
    freeaddrinfo(found);
    if (*descriptor >= 0)
        return QL_OK;
    if (cause == EADDRINUSE)
        return ql_fail(QL_SYSTEM, "cannot listen on %s: the port is in use; choose another", address);
    if (cause == EADDRNOTAVAIL)
        return ql_fail(QL_INVALID, "cannot listen on %s: it is not an address of this machine; use * for all",
                       address);
    return ql_fail(QL_SYSTEM, "cannot listen on %s: %s", address, strerror(cause));
}

static bool has_ipv6(void) {
    int descriptor = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* A link-local address means nothing to another machine without the name of its own interface. */
static bool is_worth_offering(const struct ifaddrs *interface, int family) {
    const struct sockaddr *address = interface->ifa_addr;
    if (!address || !(interface->ifa_flags & IFF_UP))
        return false;
    if (address->sa_family != AF_INET6 || family != AF_INET6)
        return address->sa_family == AF_INET;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return !IN6_IS_ADDR_LINKLOCAL(six) && !IN6_IS_ADDR_LOOPBACK(six);
}

/* Loopback comes last, so that the first is the one to show to a user. */
static ql_status put_interfaces(ql_writer *out, int family, const char *port) {
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return ql_fail(QL_SYSTEM, "cannot list this machine's addresses: %m");
    for (int loopback = 0; loopback < 2; loopback++) {
        for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
            if (!is_worth_offering(each, family) || !!(each->ifa_flags & IFF_LOOPBACK) != loopback)
                continue;
            ql_put_format(out, "%s", out->size ? " " : "");
            put_numeric(out, each->ifa_addr, port);
        }
    }
    freeifaddrs(interfaces);
    return out->size || out->failed ? QL_OK : ql_fail(QL_SYSTEM, "cannot listen: no network interface is up");
}

static ql_status describe(int descriptor, ql_writer *out) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } bound = {.six = {0}};
    if (getsockname(descriptor, &bound.any, &(socklen_t){sizeof bound}) != 0)
        return ql_fail(QL_SYSTEM, "cannot tell which port was bound: %m");
    bool six = bound.any.sa_family == AF_INET6;
    char port[6];
    snprintf(port, sizeof port, "%u", ntohs(six ? bound.six.sin6_port : bound.four.sin_port));
    if (six ? IN6_IS_ADDR_UNSPECIFIED(&bound.six.sin6_addr) : bound.four.sin_addr.s_addr == INADDR_ANY)
        QL_TRY(put_interfaces(out, bound.any.sa_family, port));
    else
        put_numeric(out, &bound.any, port);
    return ql_writer_status(out);
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
           IN_LOOPBACKNET;
}

/* With or without its domain. A name with "localhost" in it asks for loopback, whatever the machine is
 * called. */
static bool is_own_name(const char *name) {
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    size_t length = strcspn(own, ".");
    return strspn(name, "0123456789.") < strlen(name) && !strcasestr(name, "localhost") &&
           strcspn(name, ".") == length && strncasecmp(name, own, length) == 0;
}

/* Debian's /etc/hosts gives the machine's own name a loopback address. Other machines know that name by an
 * address that cannot be learnt here, so it must stand for all of them. */
static bool means_every_interface(const place *where) {
    if (strcmp(where->host, "*") == 0)
        return true;
    struct addrinfo *found;
    if (!is_own_name(where->host) || look_up(where, QL_INVALID, &found) != QL_OK)
        return false;
    bool loopback = false;
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        loopback = loopback || is_loopback(each->ai_addr);
    freeaddrinfo(found);
    return loopback;
}

ql_status ql_address_listen(const char *address, int *descriptor, ql_writer *reachable_at) {
    place where;
    QL_TRY(parse(address, strlen(address), &where));
    if (means_every_interface(&where))
        snprintf(where.host, sizeof where.host, "%s", has_ipv6() ? "::" : "0.0.0.0");
    QL_TRY(listen_on_host(address, &where, descriptor));
    ql_status status = describe(*descriptor, reachable_at);
    if (status != QL_OK)
        close(*descriptor);
    return status;
}
