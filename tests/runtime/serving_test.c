/* The order of turns among a server and its clients. One thread and a forced habit make it certain. */
#include "scenario.h"

#include "scheduler/worker.h"

enum { CLIENTS = 8, ROUNDS = 20 };

static void force_short_jobs(void) {
    ql_worker *worker = ql_this_worker();
    worker->short_jobs = true;
    worker->switches_left = 1000;
}

typedef struct {
    ql_channel *asks, *hears;
    int jobs_begun;
} client;

static void ask(void *arg) {
    client *self = arg;
    for (; self->jobs_begun < ROUNDS; self->jobs_begun++) {
        expect_ok(send_int(self->asks, self->jobs_begun, QL_FOREVER));
        expect(receive_int(self->hears) == self->jobs_begun);
    }
}

static void a_server_answers_everybody_before_any_job_begins(void *unused) {
    (void)unused;
    client clients[CLIENTS];
    ql_guard guards[CLIENTS];
    int number;
    ql_group *group = ql_group_new();
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = (client){ql_channel_new(), ql_channel_new(), 0};
        guards[i] = (ql_guard){.channel = clients[i].asks, .buffer = &number, .capacity = sizeof number};
        expect_ok(ql_spawn(group, "client", ask, &clients[i]));
    }
    for (int round = 0; round < ROUNDS; round++) {
        force_short_jobs();
        for (size_t i = 0, chosen; i < CLIENTS; i++) {
            expect_ok(ql_alt(guards, CLIENTS, &chosen, QL_FOREVER));
            expect_ok(send_int(clients[chosen].hears, number, QL_FOREVER));
        }
        for (int i = 0; i < CLIENTS; i++)
            expect(clients[i].jobs_begun == round);
    }
    finish(group);
    for (int i = 0; i < CLIENTS; i++) {
        ql_channel_free(clients[i].asks);
        ql_channel_free(clients[i].hears);
    }
}

typedef struct {
    ql_channel *in, *out, *silent;
    int *turns;
} stage;

/* It always finds the other stage waiting to send, and in between it looks where nobody sends. */
static void pass_on(void *arg) {
    const stage *self = arg;
    for (int number; !ql_cancelled(); ++*self->turns) {
        force_short_jobs();
        (void)ql_receive(self->silent, NULL, 0, NULL, 0);
        (void)ql_receive(self->in, &number, sizeof number, NULL, QL_FOREVER);
        (void)send_int(self->out, 0, QL_FOREVER);
    }
}

static void send_then_pass_on(void *arg) {
    expect_ok(send_int(((stage *)arg)->out, 0, QL_FOREVER));
    pass_on(arg);
}

static void senders_that_wake_each_other_starve_nobody(void *unused) {
    (void)unused;
    int turns = 0;
    ql_channel *there = ql_channel_new(), *back = ql_channel_new(), *silent = ql_channel_new();
    stage first = {back, there, silent, &turns}, second = {there, back, silent, &turns};
    ql_group *group = start("first", send_then_pass_on, &first);
    await_waiters(there, 1);
    expect_ok(ql_spawn(group, "second", pass_on, &second));
    while (turns < ROUNDS)
        expect_ok(ql_yield());
    ql_group_free(group);
    ql_channel_free(there);
    ql_channel_free(back);
    ql_channel_free(silent);
}

static void answer_at_once(void *arg) {
    client *asker = arg;
    expect_ok(send_int(asker->hears, receive_int(asker->asks), QL_FOREVER));
    asker->jobs_begun++;
}

static void a_poll_never_sets_its_caller_aside(void *unused) {
    (void)unused;
    client self = {ql_channel_new(), ql_channel_new(), 0};
    ql_group *group = start("server", answer_at_once, &self);
    force_short_jobs();
    expect_ok(send_int(self.asks, 7, QL_FOREVER));
    int answer = 0;
    expect_ok(ql_receive(self.hears, &answer, sizeof answer, NULL, 0));
    expect(answer == 7 && self.jobs_begun == 0);
    finish(group);
    ql_channel_free(self.asks);
    ql_channel_free(self.hears);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_threads(1, a_server_answers_everybody_before_any_job_begins),
        on_threads(1, a_poll_never_sets_its_caller_aside),
        on_threads(1, senders_that_wake_each_other_starve_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
