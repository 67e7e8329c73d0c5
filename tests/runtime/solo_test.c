/* Locks that are taken without atomic instructions, against threads that turn up at any moment. */
#include "scenario.h"

#include "machine/fence.h"
#include "scheduler/worker.h"

#include <quadlink/internal/mailbox.h>

#include <pthread.h>
#include <sys/wait.h>

enum { VISITORS = 2, VISITS = scaled(5000, 1000) };

typedef struct {
    ql_lock lock;
    volatile long count;
    atomic_long soloists_turns;
    atomic_int visitors_left;
} counter;

static void *visit(void *arg) {
    counter *shared = arg;
    for (int i = 0; i < VISITS; i++) {
        /* Gives a solo the time to begin, where there is a core for it. */
        long until = ql_peek(&shared->soloists_turns) + 50;
        for (int looks = 0; looks < 200 && ql_peek(&shared->soloists_turns) < until; looks++)
            ql_relax();
        ql_lock_take(&shared->lock);
        shared->count++;
        ql_lock_release(&shared->lock);
    }
    shared->visitors_left--;
    return NULL;
}

static void a_soloist_and_visitors_exclude_each_other(void **state) {
    (void)state;
    if (!ql_fence_prepare())
        skip();
    counter shared = {.visitors_left = VISITORS};
    pthread_t visitors[VISITORS];
    ql_solo solo = {0};
    ql_thread_arrive();
    for (int i = 0; i < VISITORS; i++)
        assert_int_equal(pthread_create(&visitors[i], NULL, visit, &shared), 0);
    for (long turns = 1; ql_peek(&shared.visitors_left); turns++) {
        if (!ql_peek(&solo.alone))
            ql_solo_begin(&solo);
        ql_solo_take(&solo, &shared.lock);
        shared.count++;
        ql_lock_release(&shared.lock);
        ql_poke(&shared.soloists_turns, turns);
    }
    for (int i = 0; i < VISITORS; i++)
        pthread_join(visitors[i], NULL);
    ql_solo_end(&solo);
    ql_thread_depart();
    assert_int_equal(shared.count, shared.soloists_turns + (long)VISITORS * VISITS);
}

static void *pause_while_taking(void *barrier) {
    ql_solo solo = {0};
    ql_thread_arrive();
    ql_solo_begin(&solo);
    (void)ql_solo_open(&solo);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    ql_solo_close(&solo);
    ql_solo_end(&solo);
    ql_thread_depart();
    return NULL;
}

static void a_forked_child_waits_for_no_soloist(void **state) {
    (void)state;
    if (!ql_fence_prepare())
        skip();
    pthread_barrier_t barrier;
    pthread_t soloist;
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&soloist, NULL, pause_while_taking, &barrier), 0);
    pthread_barrier_wait(&barrier);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        ql_lock_take(&(ql_lock){0});
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    pthread_barrier_wait(&barrier);
    pthread_join(soloist, NULL);
    pthread_barrier_destroy(&barrier);
    assert_int_equal(status, 0);
}

static void *stay_for_two_meetings(void *barrier) {
    ql_thread_arrive();
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    ql_thread_depart();
    return NULL;
}

static void a_solo_lasts_only_while_nobody_else_is_present(void **state) {
    (void)state;
    if (!ql_fence_prepare())
        skip();
    pthread_barrier_t barrier;
    pthread_t visitor;
    ql_solo solo = {0};
    pthread_barrier_init(&barrier, NULL, 2);
    ql_thread_arrive();
    ql_solo_begin(&solo);
    assert_true(solo.alone);
    assert_int_equal(pthread_create(&visitor, NULL, stay_for_two_meetings, &barrier), 0);
    pthread_barrier_wait(&barrier);
    ql_solo_begin(&solo);
    assert_false(solo.alone);
    pthread_barrier_wait(&barrier);
    pthread_join(visitor, NULL);
    ql_solo_begin(&solo);
    assert_true(solo.alone);
    ql_solo_end(&solo);
    ql_thread_depart();
    pthread_barrier_destroy(&barrier);
}

typedef struct {
    ql_channel *channel;
    ql_group *group;
    bool by_closing;
    atomic_int sent, received;
} conversation;

static void talk(void *arg) {
    conversation *both = arg;
    for (int number = 0; send_int(both->channel, number, QL_FOREVER) == QL_OK;) {
        ql_poke(&both->sent, ++number);
        if (number == 1 && ql_this_worker()->runtime->can_fence)
            ql_solo_begin(&ql_this_worker()->solo);
    }
}

static void hear(void *arg) {
    conversation *both = arg;
    int number;
    ql_guard guard = {.channel = both->channel, .buffer = &number, .capacity = sizeof number};
    for (int count = 0; (count % 3 ? ql_receive(both->channel, &number, sizeof number, NULL, QL_FOREVER)
                                   : ql_alt(&guard, 1, NULL, QL_FOREVER)) == QL_OK;) {
        expect(number == count);
        ql_poke(&both->received, ++count);
    }
}

static void break_in(void *arg) {
    conversation *both = arg;
    while (ql_peek(&both->received) < 10)
        sched_yield();
    if (both->by_closing)
        ql_channel_close(both->channel);
    else
        ql_group_cancel(both->group);
}

static void another_thread_can_end_a_soloists_talk(void *unused) {
    (void)unused;
    for (int round = 0; round < scaled(200, 50); round++) {
        conversation both = {.channel = ql_channel_new(), .group = ql_group_new(), .by_closing = round % 2};
        expect_ok(ql_spawn(both.group, "talker", talk, &both));
        expect_ok(ql_spawn(both.group, "hearer", hear, &both));
        expect_ok(ql_blocking(break_in, &both));
        finish(both.group);
        ql_channel_free(both.channel);
        expect(both.sent == both.received);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_soloist_and_visitors_exclude_each_other),
        cmocka_unit_test(a_forked_child_waits_for_no_soloist),
        cmocka_unit_test(a_solo_lasts_only_while_nobody_else_is_present),
        on_threads(1, another_thread_can_end_a_soloists_talk),
        on_threads(2, another_thread_can_end_a_soloists_talk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
