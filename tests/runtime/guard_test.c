/* Guards that send, and guards for descriptors. */
#include "scenario.h"

#include "scheduler/split_mix.h"

#include <quadlink/internal/link.h>

#include <dirent.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

static ql_guard receive_guard(ql_channel *channel, int *value) {
    return (ql_guard){.channel = channel, .buffer = value, .capacity = sizeof *value};
}

static void only_the_chosen_guard_sends(void *unused) {
    (void)unused;
    ql_channel *idle = ql_channel_new(), *heard = ql_channel_new();
    ql_message *kept = ql_message_new(1);
    int value = 5;
    size_t chosen;
    ql_guard guards[] = {ql_send_message_guard(idle, kept), ql_send_guard(heard, &value, sizeof value)};
    expect_status(ql_alt(guards, 2, &chosen, ql_after(QL_MICROSECOND)), QL_TIMEOUT);
    expect(chosen == 2);
    for (int round = 0; round < 4; round++) {
        errand task = {.channel = heard, .value = ++value};
        ql_group *group = start("receiver", round % 2 ? alt_one : receive_one, &task);
        if (round < 2)
            await_waiters(heard, 1);
        expect_ok(ql_alt(guards, 2, &chosen, QL_FOREVER));
        expect(chosen == 1 && guards[1].size == sizeof value);
        finish(group);
        expect_status(ql_receive(idle, &value, sizeof value, NULL, 0), QL_TIMEOUT);
    }
    ql_channel_close(idle);
    expect_status(ql_alt(guards, 2, &chosen, QL_FOREVER), QL_CLOSED);
    expect(chosen == 0);
    guards[0] = ql_send_guard(heard, NULL, 1);
    expect_failure(ql_alt(guards, 1, &chosen, QL_FOREVER), QL_MISUSE, "NULL");
    guards[0] = ql_send_guard(heard, &value, QL_MESSAGE_LIMIT + 1);
    expect_failure(ql_alt(guards, 1, &chosen, QL_FOREVER), QL_TOO_BIG, "1 GiB");
    ql_message_free(kept);
    ql_channel_free(idle);
    ql_channel_free(heard);
}

static void send_guards_take_turns_or_keep_their_priority(void *unused) {
    (void)unused;
    ql_channel *a = ql_channel_new_buffered(8, QL_UNSHARED), *b = ql_channel_new_buffered(8, QL_UNSHARED);
    ql_guard guards[] = {ql_send_guard(a, NULL, 0), ql_send_guard(b, NULL, 0)};
    for (size_t round = 0, chosen; round < 16; round++) {
        expect_ok((round < 8 ? ql_alt : ql_pri_alt)(guards, 2, &chosen, 0));
        expect(chosen == (round < 8 ? round % 2 : round >= 12));
    }
    expect_status(ql_alt(guards, 2, NULL, 0), QL_TIMEOUT);
    ql_channel_free(a);
    ql_channel_free(b);
}

static void a_send_guard_crosses_a_link_in_memory(void *unused) {
    (void)unused;
    ql_link *near = ql_link_new(), *far = ql_link_new();
    expect_ok(ql_link_join_memory(near, far));
    errand task = {.channel = ql_link_input(far, QL_PAIR_USER), .value = 3};
    ql_guard guard = ql_send_guard(ql_link_output(near, QL_PAIR_USER), &task.value, sizeof task.value);
    ql_group *group = start("receiver", alt_one, &task);
    expect_ok(ql_alt(&guard, 1, NULL, QL_FOREVER));
    finish(group);
    ql_guard backwards = ql_send_guard(task.channel, NULL, 0);
    expect_failure(ql_alt(&backwards, 1, NULL, QL_FOREVER), QL_MISUSE, "only receives");
    ql_link_fail(far);
    expect_status(ql_alt(&guard, 1, NULL, QL_FOREVER), QL_LINK_DOWN);
    ql_link_free(near);
    ql_link_free(far);
}

/* ---- ALTs that meet ---- */

enum { TRADERS = 4, CHANNELS = 3, MOST_EACH = 2000 };

typedef struct {
    ql_channel *channels[CHANNELS];
    int quota;
    uint64_t seed;
    atomic_int next_id, trades;
    atomic_char sent[TRADERS * MOST_EACH], received[TRADERS * MOST_EACH];
} market;

/* Offers to send and to receive on every channel, in a random order, until somebody has had enough. */
static void trade(void *arg) {
    market *all = arg;
    int id = all->next_id++, out = id * MOST_EACH, in, latest[CHANNELS][TRADERS] = {{0}};
    uint64_t random = all->seed * TRADERS + (uint64_t)id;
    while (out < id * MOST_EACH + all->quota) {
        ql_guard guards[2 * CHANNELS];
        size_t turn = ql_split_mix(&random) % 60, count = sizeof guards / sizeof *guards, chosen;
        for (size_t i = 0; i < count; i++) {
            ql_channel *channel = all->channels[i / 2];
            guards[(i + turn) % count] =
                i % 2 ? ql_send_guard(channel, &out, sizeof out) : receive_guard(channel, &in);
        }
        ql_time deadline = turn % 5 ? QL_FOREVER : ql_after((ql_time)turn * 100);
        ql_status status = (turn < 30 ? ql_alt : ql_pri_alt)(guards, count, &chosen, deadline);
        if (status == QL_TIMEOUT)
            continue;
        if (status != QL_OK) {
            expect_status(status, QL_CLOSED);
            break;
        }
        size_t which = (chosen + count - turn % count) % count;
        if (which % 2) {
            all->sent[out++]++;
        } else {
            all->received[in]++;
            all->trades++;
            expect(in >= latest[which / 2][in / MOST_EACH]);
            latest[which / 2][in / MOST_EACH] = in;
        }
        if (turn % 7 == 0)
            ql_yield();
    }
    for (size_t i = 0; i < CHANNELS; i++)
        ql_channel_close(all->channels[i]);
}

static void run_market(void *arg) {
    market *all = arg;
    ql_group *group = ql_group_new();
    for (size_t i = 0; i < CHANNELS; i++)
        all->channels[i] = ql_channel_new_buffered(all->seed % 2 ? i : 0, QL_SHARED_BOTH);
    for (uint64_t i = 0; i < 2 + all->seed % (TRADERS - 1); i++)
        expect_ok(ql_spawn(group, "trader", trade, all));
    finish(group);
    for (size_t i = 0; i < CHANNELS; i++) {
        for (int left; ql_receive(all->channels[i], &left, sizeof left, NULL, 0) == QL_OK; all->trades++)
            all->received[left]++;
        ql_channel_free(all->channels[i]);
    }
    expect(all->trades >= all->quota);
    for (int i = 0; i < TRADERS * MOST_EACH; i++)
        expect(all->sent[i] == all->received[i] && all->sent[i] <= 1);
}

static void alts_that_meet_deliver_each_message_once_and_in_order(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < scaled(240, 36); seed++) {
        bool real = seed < 12;
        market all = {.quota = real ? scaled(MOST_EACH, 200) : 40, .seed = seed};
        run_with(run_market, &all, (ql_settings){.threads = 4, .virtual_clock = !real, .seed = seed});
    }
}

/* ---- Descriptors ---- */

static void await_readable(void *descriptor) {
    expect_ok(ql_wait_descriptor(*(int *)descriptor, QL_READABLE, QL_FOREVER));
}

static void await_writable(void *descriptor) {
    expect_ok(ql_wait_descriptor(*(int *)descriptor, QL_WRITABLE, QL_FOREVER));
}

static void await_in_vain(void *descriptor) {
    expect_status(ql_wait_descriptor(*(int *)descriptor, QL_READABLE, QL_FOREVER), QL_CANCELLED);
}

static void a_reader_and_a_writer_wait_on_one_socket(void *unused) {
    (void)unused;
    for (int round = 0; round < 2; round++) { /* the second has the same numbers for other sockets */
        int ends[2];
        char block[4096] = {0};
        expect(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
        while (write(ends[0], block, sizeof block) > 0)
            continue;
        ql_group *reader = start("reader", await_readable, ends),
                 *writer = start("writer", await_writable, ends);
        ql_group *cancelled = start("cancelled", await_in_vain, ends);
        expect_status(ql_wait_descriptor(ends[0], QL_WRITABLE, 0), QL_TIMEOUT);
        expect_status(ql_wait_descriptor(ends[0], QL_READABLE, ql_after(QL_MILLISECOND)), QL_TIMEOUT);
        ql_group_free(cancelled);
        while (read(ends[1], block, sizeof block) > 0)
            continue;
        finish(writer);
        close(ends[1]);
        finish(reader);
        close(ends[0]);
    }
    expect_failure(ql_wait_descriptor(-1, QL_READABLE, QL_FOREVER), QL_MISUSE, "not open");
    expect_failure(ql_wait_descriptor(INT32_MAX, QL_WRITABLE, QL_FOREVER), QL_MISUSE, "not open");
    expect_failure(ql_wait_descriptor(0, QL_READABLE | QL_WRITABLE, 0), QL_MISUSE, "either");
}

static void descriptors_and_channels_share_an_alt(void *unused) {
    (void)unused;
    int first = eventfd(0, 0), second = eventfd(0, 0), value;
    errand task = {.channel = ql_channel_new(), .value = 4};
    ql_guard guards[] = {ql_descriptor_guard(first, QL_READABLE), ql_descriptor_guard(second, QL_READABLE),
                         receive_guard(task.channel, &value)};
    size_t chosen, before;
    ql_group *group = start("sender", send_one, &task);
    expect_ok(ql_alt(guards, 3, &chosen, QL_FOREVER));
    expect(chosen == 2 && value == 4);
    finish(group);
    expect(eventfd_write(first, 1) == 0 && eventfd_write(second, 1) == 0);
    expect_ok(ql_alt(guards, 3, &before, QL_FOREVER));
    expect_ok(ql_alt(guards, 3, &chosen, QL_FOREVER));
    expect(before + chosen == 1);
    guards[0].channel = guards[1].channel = NULL;
    expect_status(ql_alt(guards, 3, &chosen, 0), QL_TIMEOUT);
    ql_channel_free(task.channel);
    close(first);
    close(second);
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    if (tasks)
        closedir(tasks);
    return count;
}

static void waiters_share_one_thread(void *unused) {
    (void)unused;
    enum { WAITERS = 100 };
    int descriptors[WAITERS], before = count_threads();
    ql_group *group = ql_group_new();
    for (int i = 0; i < WAITERS; i++) {
        descriptors[i] = eventfd(0, 0);
        expect_ok(ql_spawn(group, "waiter", await_readable, &descriptors[i]));
    }
    ql_yield();
    expect(before > 0 && count_threads() <= before + 2); /* a sanitizer may start one too */
    for (int i = 0; i < WAITERS; i++)
        expect(eventfd_write(descriptors[i], 1) == 0);
    finish(group);
    for (int i = 0; i < WAITERS; i++)
        close(descriptors[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(only_the_chosen_guard_sends),
        everywhere(send_guards_take_turns_or_keep_their_priority),
        everywhere(a_send_guard_crosses_a_link_in_memory),
        cmocka_unit_test(alts_that_meet_deliver_each_message_once_and_in_order),
        everywhere(a_reader_and_a_writer_wait_on_one_socket),
        everywhere(descriptors_and_channels_share_an_alt),
        on_threads(1, waiters_share_one_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
