#include "scenario.h"

#include "channel/channel.h"

#include <stdio.h>
#include <string.h>

static atomic_int failures;

void note_check(bool holds, const char *condition, const char *file, int line) {
    if (!holds && failures++ < 20)
        fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
}

void note_status(ql_status actual, ql_status expected, const char *text, const char *file, int line) {
    if ((actual != expected || !strstr(ql_error_text(), text)) && failures++ < 20)
        fprintf(stderr, "%s:%d: expected %s \"%s\", got %s \"%s\"\n", file, line, ql_status_name(expected),
                text, ql_status_name(actual), ql_error_text());
}

void run_with(void (*body)(void *), void *arg, ql_settings settings) {
    failures = 0;
    assert_ok(ql_run(body, arg, &settings));
    if (failures)
        fail_msg("with %d threads, virtual clock %d, seed %d", settings.threads, settings.virtual_clock,
                 (int)settings.seed);
}

/* Otherwise a solo, whose messages take paths of their own, begins only after thousands of them. */
static void play_solo(void *a_scenario) {
    const scenario *plot = a_scenario;
    ql_worker *worker = ql_this_worker();
    if (worker->runtime->can_fence)
        ql_solo_begin(&worker->solo);
    plot->body(plot->arg);
}

void run_everywhere(void (*body)(void *), void *arg) {
    run_with(play_solo, &(scenario){.body = body, .arg = arg}, (ql_settings){.threads = 1});
    run_with(body, arg, (ql_settings){.threads = 1});
    run_with(body, arg, (ql_settings){.threads = 4});
    for (uint64_t seed = 1; seed <= 4; seed++)
        run_with(body, arg, (ql_settings){.virtual_clock = true, .seed = seed});
}

void run_scenario(void **state) {
    const scenario *plot = *state;
    if (plot->settings)
        run_with(plot->body, plot->arg, *plot->settings);
    else
        run_everywhere(plot->body, plot->arg);
}

ql_group *start(const char *name, void (*body)(void *), void *arg) {
    ql_group *group = ql_group_new();
    expect_ok(ql_spawn(group, name, body, arg));
    return group;
}

void finish(ql_group *group) {
    expect_ok(ql_group_join(group));
    ql_group_free(group);
}

static size_t count_waiters(ql_wait_point *point) {
    size_t count = 0;
    ql_lock_take(&point->lock);
    const ql_waiter *first = point->first;
    for (const ql_waiter *each = first; each && (count == 0 || each != first); each = each->next)
        count++;
    ql_lock_release(&point->lock);
    return count;
}

void await_waiters(ql_channel *channel, size_t count) {
    ql_channel *destination = channel->destination;
    while (count_waiters(destination ? &destination->point : &channel->point) < count)
        if (ql_clock_is_virtual())
            ql_sleep(QL_MICROSECOND); /* what is on a modelled wire arrives only as time passes */
        else
            ql_yield();
}

ql_status send_int(ql_channel *channel, int value, ql_time deadline) {
    return ql_send(channel, &value, sizeof value, deadline);
}

int receive_int(ql_channel *channel) {
    int value = -1;
    size_t size;
    expect_ok(ql_receive(channel, &value, sizeof value, &size, QL_FOREVER));
    expect(size == sizeof value);
    return value;
}

void send_one(void *an_errand) {
    const errand *task = an_errand;
    expect_status(send_int(task->channel, task->value, QL_FOREVER), task->outcome);
}

void receive_one(void *an_errand) {
    const errand *task = an_errand;
    int value = -1;
    expect_status(ql_receive(task->channel, &value, sizeof value, NULL, QL_FOREVER), task->outcome);
    expect(value == (task->outcome == QL_OK ? task->value : -1));
}

void alt_one(void *an_errand) {
    const errand *task = an_errand;
    int value = -1;
    size_t chosen;
    ql_guard guards[] = {{0}, {.channel = task->channel, .buffer = &value, .capacity = sizeof value}};
    expect_status(ql_alt(guards, 2, &chosen, QL_FOREVER), task->outcome);
    expect(chosen == (task->outcome == QL_CANCELLED ? 2 : 1));
    expect(value == (task->outcome == QL_OK ? task->value : -1));
}
