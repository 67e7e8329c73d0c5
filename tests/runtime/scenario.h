/* Tests whose steps run inside a runtime. cmocka's assertions jump out of the stack that they are on, so
 * processes use `expect`, which only counts failures; the test fails when the runtime has ended. */
#ifndef TESTS_RUNTIME_SCENARIO_H
#define TESTS_RUNTIME_SCENARIO_H

#include "support/testing.h"

#include "machine/context.h"

#include <quadlink/runtime.h>

#define expect(condition) note_check((condition), #condition, __FILE__, __LINE__)
#define expect_ok(call) note_status((call), QL_OK, "", __FILE__, __LINE__)
#define expect_status(call, status) note_status((call), (status), "", __FILE__, __LINE__)
/* The call fails with this status, and its error text holds `text`. */
#define expect_failure(call, status, text) note_status((call), (status), (text), __FILE__, __LINE__)

void note_check(bool holds, const char *condition, const char *file, int line);
void note_status(ql_status actual, ql_status expected, const char *text, const char *file, int line);

/* Runs the body, and fails the test unless the run and every expectation succeeded. */
void run_with(void (*body)(void *), void *arg, ql_settings settings);
/* The same on one thread with and without a solo, on four, and on the virtual clock with several seeds. */
void run_everywhere(void (*body)(void *), void *arg);

typedef struct {
    void (*body)(void *);
    void *arg;
    const ql_settings *settings; /* NULL: everywhere */
} scenario;

void run_scenario(void **state);
#define scenario_of(name, body, arg, settings)                                                               \
    {                                                                                                        \
        name, run_scenario, NULL, NULL, &(scenario) {                                                        \
            body, arg, settings                                                                              \
        }                                                                                                    \
    }
#define everywhere(body) scenario_of(#body, body, NULL, NULL)
#define on_threads(count, body) scenario_of(#body, body, NULL, &(ql_settings){.threads = (count)})
#define on_virtual_clock(body) scenario_of(#body, body, NULL, &(ql_settings){.virtual_clock = true})

/* Sanitizers make every process and message far more expensive. */
#ifdef QL_SANITIZED
#define scaled(plain, sanitized) (sanitized)
#else
#define scaled(plain, sanitized) (plain)
#endif

/* A new group with one member. */
ql_group *start(const char *name, void (*body)(void *), void *arg);
/* Joins the group and frees it. */
void finish(ql_group *group);
/* Yields until that many are queued where this channel's senders or receivers wait. */
void await_waiters(ql_channel *channel, size_t count);

/* A process that makes one call with no deadline, and expects `outcome`. */
typedef struct {
    ql_channel *channel;
    int value;
    ql_status outcome;
} errand;

void send_one(void *an_errand);
/* After QL_OK it expects `value` too. */
void receive_one(void *an_errand);
void alt_one(void *an_errand);

ql_status send_int(ql_channel *channel, int value, ql_time deadline);
/* Expects to succeed. */
int receive_int(ql_channel *channel);

#endif
