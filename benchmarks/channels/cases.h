/* The runtime's benchmarks. Each runs as the main process, checks its own answer and gives one figure. */
#ifndef BENCHMARKS_CHANNELS_CASES_H
#define BENCHMARKS_CHANNELS_CASES_H

#include <quadlink/runtime.h>

/* Ends the program unless the condition holds. */
void require(bool condition, const char *what);
ql_channel *new_channel(void);
ql_group *new_group(void);
void spawn(ql_group *group, void (*body)(void *), void *arg);

static inline bool put(ql_channel *channel, int64_t value) {
    return ql_send(channel, &value, sizeof value, QL_FOREVER) == QL_OK;
}

static inline bool get(ql_channel *channel, int64_t *value) {
    return ql_receive(channel, value, sizeof *value, NULL, QL_FOREVER) == QL_OK;
}

static inline double nanoseconds_each(ql_time started, int64_t count) {
    return (double)(ql_now() - started) / (double)count;
}

/* Nanoseconds a message, over about `count` messages. peer.go has the first seven too. */
double ping_pong(int64_t count);
double comms_time(int64_t count);
double ring_of_1000(int64_t count);
double ring_of_100000(int64_t count);
double alt_over_4(int64_t count);
double buffered_stream(int64_t count);
double spawn_and_join(int64_t count); /* a process */
double link_ping_pong(int64_t count);
double mailbox_ping_pong(int64_t count);

/* Nanoseconds a job, over `count` jobs. */
double farm_of_10us(int64_t count);
double farm_of_1us(int64_t count);
/* KiB a process, with `count` of them parked, page tables included. */
double parked(int64_t count);
/* Per cent of a core, while a thousand processes wait for `count` milliseconds. */
double waiting(int64_t count);

#endif
