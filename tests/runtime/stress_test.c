/* Send, receive, ALT, deadlines, close and cancel, all racing on eight threads. Every message has a number,
 * and must be received exactly as often as its send succeeded: once or never. */
#include "scenario.h"

#include "scheduler/worker.h"

#include <quadlink/internal/link.h>
#include <quadlink/internal/message.h>
#include <quadlink/internal/pace.h>

#include <stdlib.h>
#include <string.h>

/* Each sender and receiver has a plain channel to its opposite number, or a link, and all use the shared. */
enum { PAIRS = 6, SHARED = 3, MESSAGES_EACH = 300, ROUNDS = scaled(60, 25) };

typedef struct arena arena;

typedef struct {
    arena *field;
    int index;
    unsigned random;
    ql_channel *own;
    ql_group *group;
} player;

struct arena {
    ql_channel *shared[SHARED];
    player senders[PAIRS], receivers[PAIRS];
    atomic_int attempts;
    atomic_uchar sent[PAIRS * MESSAGES_EACH], received[PAIRS * MESSAGES_EACH];
};

static atomic_long outcomes[QL_FAILED + 1];

static int draw(unsigned *random, int bound) {
    return rand_r(random) % bound;
}

static ql_time draw_deadline(unsigned *random) {
    int kind = draw(random, 8);
    return kind < 4 ? QL_FOREVER : kind == 4 ? 0 : ql_after(draw(random, 30) * QL_MICROSECOND);
}

/* The scheduler chooses these ways by the speed of its turns, which is no thing for a test to count on. */
static void change_habits(unsigned *random) {
    ql_worker *worker = ql_this_worker();
    worker->short_jobs = draw(random, 2);
    if (worker->runtime->can_fence)
        ql_solo_begin(&worker->solo);
}

/* Computing now and then gives the other threads a reason to steal. */
static void dawdle(unsigned *random) {
    if (draw(random, 8) == 0)
        change_habits(random);
    if (draw(random, 4) != 0)
        return;
    ql_offer_work();
    for (ql_time until = ql_after(draw(random, 5) * QL_MICROSECOND); ql_now() < until;)
        continue;
}

static void note_outcome(ql_status status) {
    expect(status == QL_OK || status == QL_TIMEOUT || status == QL_CLOSED || status == QL_CANCELLED ||
           status == QL_LINK_DOWN || status == QL_TOO_BIG);
    atomic_fetch_add_explicit(&outcomes[status], 1, memory_order_relaxed);
}

static ql_status send_number(player *self, int number) {
    int which = draw(&self->random, SHARED + 1);
    ql_channel *channel = which == SHARED ? self->own : self->field->shared[which];
    ql_time deadline = draw_deadline(&self->random);
    if (draw(&self->random, 2))
        return send_int(channel, number, deadline);
    ql_message *message = ql_message_copy(&number, sizeof number);
    ql_status status = ql_send_message(channel, message, deadline);
    if (status != QL_OK)
        ql_message_free(message);
    return status;
}

static void play_sender(void *arg) {
    player *self = arg;
    for (int i = 0; i < MESSAGES_EACH && !ql_cancelled(); i++) {
        int number = self->index * MESSAGES_EACH + i;
        ql_status status = send_number(self, number);
        note_outcome(status);
        ql_poke(&self->field->sent[number], status == QL_OK);
        atomic_fetch_add_explicit(&self->field->attempts, 1, memory_order_relaxed);
        dawdle(&self->random);
    }
}

static ql_status receive_number(player *self, int *number) {
    ql_message *message = NULL;
    ql_guard guards[SHARED + 1];
    for (int i = 0; i <= SHARED; i++)
        guards[i] = (ql_guard){.channel = i == SHARED ? self->own : self->field->shared[i],
                               .buffer = number,
                               .capacity = draw(&self->random, 16) ? sizeof *number : 1,
                               .message = draw(&self->random, 4) ? NULL : &message};
    int form = draw(&self->random, 4);
    if (form == 0) {
        const ql_guard *guard = &guards[draw(&self->random, SHARED + 1)];
        return ql_receive(guard->channel, number, guard->capacity, NULL, ql_after(20 * QL_MICROSECOND));
    }
    size_t chosen;
    ql_status status =
        (form == 1 ? ql_pri_alt : ql_alt)(guards, SHARED + 1, &chosen, draw_deadline(&self->random));
    expect((chosen > SHARED) == (status == QL_TIMEOUT || status == QL_CANCELLED));
    if (message)
        memcpy(number, ql_message_data(message), sizeof *number);
    ql_message_free(message);
    return status;
}

static void play_receiver(void *arg) {
    player *self = arg;
    int latest[PAIRS] = {0};
    while (!ql_cancelled()) {
        int number = -1;
        ql_status status = receive_number(self, &number);
        note_outcome(status);
        expect((number >= 0) == (status == QL_OK));
        if (number >= 0) {
            expect(number >= latest[number / MESSAGES_EACH]);
            latest[number / MESSAGES_EACH] = number;
            atomic_fetch_add_explicit(&self->field->received[number], 1, memory_order_relaxed);
        }
        if (status != QL_OK)
            ql_yield();
        dawdle(&self->random);
    }
}

static void enter(arena *field, player *self, int index, ql_channel *own, unsigned *random) {
    *self = (player){field, index, (unsigned)rand_r(random), own, NULL};
    self->group = start("player", self == &field->senders[index] ? play_sender : play_receiver, self);
}

/* Waits for the senders to get a little further, unless they are stuck. */
static void let_play(arena *field, int attempts) {
    int target = ql_peek(&field->attempts) + attempts;
    for (int before = -1, now; (now = ql_peek(&field->attempts)) < target && now != before; before = now)
        expect_ok(ql_sleep(200 * QL_MICROSECOND));
}

static void disturb(arena *field, ql_link *link, unsigned *random) {
    int victim = draw(random, PAIRS), blow = draw(random, 5);
    if (blow == 0)
        ql_channel_close(field->shared[victim % SHARED]);
    else if (blow == 1)
        ql_channel_close(field->senders[victim].own);
    else if (blow == 2)
        ql_link_fail(link);
    else
        ql_group_cancel(blow == 3 ? field->senders[victim].group : field->receivers[victim].group);
}

static void play_round(arena *field, unsigned *random) {
    ql_link *near = ql_link_new(), *far = ql_link_new();
    expect_ok(ql_link_join_memory(near, far));
    for (int i = 0; i < SHARED; i++)
        field->shared[i] = ql_channel_new_shared(QL_SHARED_BOTH);
    for (int i = 0; i < PAIRS; i++) {
        ql_channel *plain = i < QL_LINK_PAIRS ? NULL : ql_channel_new();
        enter(field, &field->senders[i], i, plain ? plain : ql_link_output(near, i), random);
        enter(field, &field->receivers[i], i, plain ? plain : ql_link_input(far, i), random);
    }
    for (int blows = 0; blows < 6; blows++) {
        let_play(field, draw(random, MESSAGES_EACH));
        disturb(field, near, random);
    }
    for (int i = 0; i < PAIRS; i++) {
        ql_group_free(field->senders[i].group);
        ql_group_free(field->receivers[i].group);
        if (i >= QL_LINK_PAIRS)
            ql_channel_free(field->senders[i].own);
    }
    for (int i = 0; i < SHARED; i++)
        ql_channel_free(field->shared[i]);
    ql_link_free(near);
    ql_link_free(far);
}

static void play(void *seed) {
    for (int round = 0; round < ROUNDS; round++) {
        arena field = {0};
        play_round(&field, seed);
        for (int number = 0; number < PAIRS * MESSAGES_EACH; number++)
            expect(field.sent[number] == field.received[number]);
    }
}

static void no_message_is_lost_or_repeated(void **state) {
    (void)state;
    const char *chosen = getenv("QUADLINK_STRESS_SEED");
    unsigned seed = chosen ? (unsigned)strtoul(chosen, NULL, 10) : 1;
    run_with(play, &seed, (ql_settings){.threads = 8});
    run_with(play, &seed, (ql_settings){.threads = 2});
    const ql_status raced[] = {QL_OK, QL_TIMEOUT, QL_CLOSED, QL_CANCELLED, QL_LINK_DOWN, QL_TOO_BIG};
    for (size_t i = 0; i < sizeof raced / sizeof *raced; i++) {
        print_message("%s: %ld\n", ql_status_name(raced[i]), (long)outcomes[raced[i]]);
        assert_true(outcomes[raced[i]] > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_message_is_lost_or_repeated)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
