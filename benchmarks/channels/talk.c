/* The cases that do nothing but communicate. They leave their processes and channels to the program's end. */
#include "cases.h"

#include <quadlink/internal/link.h>
#include <quadlink/internal/mailbox.h>

#include <stdlib.h>

typedef struct {
    ql_channel *in, *out, *other_out;
} ports;

static void spawn_with(ql_group *group, void (*body)(void *), ports wired) {
    ports *copy = malloc(sizeof *copy);
    require(copy, "memory");
    *copy = wired;
    spawn(group, body, copy);
}

static ports take_ports(void *arg) {
    ports wired = *(ports *)arg;
    free(arg);
    return wired;
}

static void successor(void *arg) {
    ports wired = take_ports(arg);
    for (int64_t value; get(wired.in, &value) && put(wired.out, value + 1);)
        continue;
}

/* Sends a token round a loop of `size` processes, the caller among them, after one lap to warm up. */
static double circulate(ql_channel *out, ql_channel *in, int64_t size, int64_t count) {
    int64_t laps = count / size + 1, token = 0;
    require(put(out, 0) && get(in, &token), "a first lap");
    ql_time started = ql_now();
    for (int64_t lap = 0; lap < laps && put(out, token) && get(in, &token);)
        lap++;
    double each = nanoseconds_each(started, laps * size);
    require(token == (laps + 1) * (size - 1), "every process to add one on every lap");
    return each;
}

static double ring(int64_t size, int64_t count) {
    ql_group *group = new_group();
    ql_channel *first = new_channel(), *last = first;
    for (int64_t i = 1; i < size; i++) {
        ql_channel *next = new_channel();
        spawn_with(group, successor, (ports){.in = last, .out = next});
        last = next;
    }
    return circulate(first, last, size, count);
}

double ping_pong(int64_t count) {
    return ring(2, count);
}

double ring_of_1000(int64_t count) {
    return ring(1000, count);
}

double ring_of_100000(int64_t count) {
    return ring(100000, count);
}

double link_ping_pong(int64_t count) {
    ql_link *near = ql_link_new(), *far = ql_link_new();
    require(near && far && ql_link_join_memory(near, far) == QL_OK, "a link");
    spawn_with(new_group(), successor,
               (ports){.in = ql_link_input(far, QL_PAIR_USER), .out = ql_link_output(far, QL_PAIR_USER)});
    return circulate(ql_link_output(near, QL_PAIR_USER), ql_link_input(near, QL_PAIR_USER), 2, count);
}

static void prefix(void *arg) {
    ports wired = take_ports(arg);
    for (int64_t value = 0; put(wired.out, value) && get(wired.in, &value);)
        continue;
}

static void delta(void *arg) {
    ports wired = take_ports(arg);
    for (int64_t value; get(wired.in, &value) && put(wired.out, value) && put(wired.other_out, value);)
        continue;
}

/* occam's classic: prefix, delta and successor count in a loop, with four messages a number. */
double comms_time(int64_t count) {
    ql_group *group = new_group();
    ql_channel *a = new_channel(), *b = new_channel(), *c = new_channel(), *numbers = new_channel();
    spawn_with(group, prefix, (ports){.in = c, .out = a});
    spawn_with(group, delta, (ports){.in = a, .out = numbers, .other_out = b});
    spawn_with(group, successor, (ports){.in = b, .out = c});
    int64_t expected = 0;
    ql_time started = ql_now();
    for (int64_t value; expected < count / 4 && get(numbers, &value) && value == expected;)
        expected++;
    require(expected == count / 4, "the numbers in order");
    return nanoseconds_each(started, 4 * expected);
}

static void count_up(void *out) {
    for (int64_t value = 0; put(out, value);)
        value++;
}

double alt_over_4(int64_t count) {
    ql_group *group = new_group();
    ql_guard guards[4];
    int64_t value, next[4] = {0}, received = 0;
    for (size_t i = 0; i < 4; i++) {
        guards[i] = (ql_guard){.channel = new_channel(), .buffer = &value, .capacity = sizeof value};
        spawn(group, count_up, guards[i].channel);
    }
    ql_time started = ql_now();
    for (size_t chosen; received < count && ql_alt(guards, 4, &chosen, QL_FOREVER) == QL_OK; received++)
        if (value != next[chosen]++)
            break;
    require(received == count, "each source's numbers in order");
    return nanoseconds_each(started, count);
}

double buffered_stream(int64_t count) {
    ql_channel *numbers = ql_channel_new_buffered(64, QL_UNSHARED);
    require(numbers, "a channel");
    spawn(new_group(), count_up, numbers);
    int64_t expected = 0;
    ql_time started = ql_now();
    for (int64_t value; expected < count && get(numbers, &value) && value == expected;)
        expected++;
    require(expected == count, "the numbers in order");
    return nanoseconds_each(started, count);
}

static void add_one(void *total) {
    ++*(int64_t *)total;
}

double spawn_and_join(int64_t count) {
    ql_group *group = new_group();
    int64_t total = 0;
    ql_time started = ql_now();
    for (int64_t i = 0; i < count; i++) {
        spawn(group, add_one, &total);
        ql_group_join(group);
    }
    require(total == count, "every process to run");
    return nanoseconds_each(started, count);
}

static ql_mailbox *there, *back;

static void post_back(void *unused) {
    (void)unused;
    for (void *total; ql_mailbox_take(there, &total, QL_FOREVER) == QL_OK; ql_mailbox_post(back, total))
        add_one(total);
}

double mailbox_ping_pong(int64_t count) {
    require((there = ql_mailbox_new()) && (back = ql_mailbox_new()), "mailboxes");
    spawn(new_group(), post_back, NULL);
    int64_t total = 0;
    void *item = &total;
    ql_time started = ql_now();
    for (int64_t i = 0; i < count / 2; i++) {
        ql_mailbox_post(there, item);
        ql_mailbox_take(back, &item, QL_FOREVER);
    }
    require(total == count / 2, "every item to come back");
    return nanoseconds_each(started, 2 * total);
}
