/* The object space. */
#include "scenario.h"

#include <quadlink/internal/pace.h>
#include <quadlink/objects.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int colour, number;
} ball;

static const ql_template any_ball = {.kind = "ball"};

static ql_template coloured(const ball *example) {
    return (ql_template){"ball", example, {QL_FIELD(ball, colour)}};
}

static ql_status write_ball(ql_object_space *space, int colour, int number) {
    return ql_object_write(space, "ball", &(ball){colour, number}, sizeof(ball));
}

/* The number of a ball that is there already, or -1. */
static int take_now(ql_object_space *space, ql_template wanted) {
    ball found;
    return ql_object_take(space, &wanted, &found, sizeof found, NULL, 0) == QL_OK ? found.number : -1;
}

static void the_oldest_match_is_read_often_and_taken_once(void *unused) {
    (void)unused;
    ql_object_space *space = ql_object_space_new();
    expect_ok(ql_object_write(space, "bat", &(ball){1, 9}, sizeof(ball)));
    for (int i = 0; i < 5; i++)
        expect_ok(write_ball(space, i % 2, i));
    for (int i = 0; i < 2; i++) {
        ball found = {.colour = 1};
        ql_template wanted = coloured(&found);
        size_t size;
        expect_ok(ql_object_read(space, &wanted, &found, sizeof found, &size, QL_FOREVER));
        expect(found.number == 1 && size == sizeof found);
    }
    ql_template exact = {"ball", &(ball){0, 2}, {QL_FIELD(ball, colour), QL_FIELD(ball, number)}};
    expect(take_now(space, exact) == 2);
    expect(take_now(space, exact) == -1);
    expect(take_now(space, coloured(&(ball){.colour = 1})) == 1);
    expect(take_now(space, coloured(&(ball){.colour = 1})) == 3);
    expect(take_now(space, coloured(&(ball){.colour = 1})) == -1);
    expect(take_now(space, any_ball) == 0);
    ql_object_space_free(space);
}

static void sizes_and_arguments_are_checked(void *unused) {
    (void)unused;
    ql_object_space *space = ql_object_space_new();
    expect_ok(ql_object_write(space, "ball", NULL, 0));
    expect(take_now(space, coloured(&(ball){0})) == -1);
    expect_ok(ql_object_take(space, &any_ball, NULL, 0, NULL, 0));

    expect_ok(write_ball(space, 0, 7));
    char small;
    size_t size;
    expect_status(ql_object_take(space, &any_ball, &small, 1, &size, 0), QL_TOO_BIG);
    expect(size == sizeof(ball));
    expect(take_now(space, (ql_template){"ball", &small, {{SIZE_MAX, 1}}}) == -1);
    expect(take_now(space, any_ball) == 7);

    ql_template unfinished = coloured(NULL);
    expect_status(ql_object_take(space, &unfinished, NULL, 0, NULL, 0), QL_MISUSE);
    expect_status(ql_object_write(space, NULL, NULL, 0), QL_MISUSE);
    expect_status(ql_object_write(space, "ball", &small, QL_MESSAGE_LIMIT + 1), QL_TOO_BIG);
    ql_object_space_free(space);
}

static void outside_a_process_only_writing_works(void **state) {
    (void)state;
    ql_object_space *space = ql_object_space_new();
    assert_ok(write_ball(space, 0, 0));
    ball found;
    assert_fails(ql_object_take(space, &any_ball, &found, sizeof found, NULL, 0), QL_MISUSE, "process");
    ql_object_space_free(space);
}

typedef struct {
    ql_object_space *space;
    ql_time patience; /* 0: no deadline */
    ball found;       /* its colour is the one wanted */
    ql_status status;
    bool reads;
} caller;

static void call(void *a_caller) {
    caller *self = a_caller;
    ql_template wanted = coloured(&self->found);
    self->status = (self->reads ? ql_object_read : ql_object_take)(
        self->space, &wanted, &self->found, sizeof self->found, NULL,
        self->patience ? ql_after(self->patience) : QL_FOREVER);
}

static void waiters_are_served_in_order_of_arrival(void *unused) {
    (void)unused;
    ql_object_space *space = ql_object_space_new();
    caller callers[] = {
        {.found.colour = 1}, {.patience = QL_SECOND}, {.reads = true}, {0}, {.reads = true}, {0}};
    ql_group *group = ql_group_new();
    for (size_t i = 0; i < sizeof callers / sizeof *callers; i++) {
        callers[i].space = space;
        expect_ok(ql_spawn(group, "caller", call, &callers[i]));
        expect_ok(ql_sleep(2 * QL_SECOND));
    }
    expect_ok(write_ball(space, 0, 10));
    expect(take_now(space, any_ball) == -1);
    expect_ok(write_ball(space, 0, 11));
    ql_object_space_close(space);
    finish(group);
    expect(callers[0].status == QL_CLOSED && callers[1].status == QL_TIMEOUT);
    for (int i = 2; i < 6; i++)
        expect(callers[i].status == QL_OK && callers[i].found.number == 9 + i / 2);
    expect_failure(write_ball(space, 0, 12), QL_CLOSED, "the object space is closed");
    expect_status(ql_object_take(space, &any_ball, NULL, 0, NULL, QL_FOREVER), QL_CLOSED);
    ql_object_space_free(space);
}

static void give_back_when_cancelled(void *space) {
    ball found;
    expect_status(ql_object_take(space, &any_ball, &found, sizeof found, NULL, QL_FOREVER), QL_CANCELLED);
    expect_ok(write_ball(space, 0, 5));
    expect_status(ql_object_take(space, &any_ball, &found, sizeof found, NULL, 0), QL_CANCELLED);
}

static void a_cancelled_process_writes_but_takes_nothing(void *unused) {
    (void)unused;
    ql_object_space *space = ql_object_space_new();
    ql_group *group = start("taker", give_back_when_cancelled, space);
    expect_ok(ql_yield());
    ql_group_free(group);
    expect(take_now(space, any_ball) == 5);
    ql_object_space_free(space);
}

/* ---- Writes, reads, takes, deadlines and cancellation, racing ---- */

enum { PLAYERS = 6, COLOURS = 3, BALLS_EACH = 400, ROUNDS = scaled(40, 12) };

typedef struct {
    ql_object_space *space;
    atomic_int next_number, taken[PLAYERS * BALLS_EACH];
} court;

typedef struct {
    court *shared;
    unsigned random;
    ql_group *group;
} player;

static atomic_long outcomes[QL_FAILED + 1];

/* Computing now and then gives the other threads a reason to steal. */
static void dawdle(player *self) {
    ql_offer_work();
    ql_time work = rand_r(&self->random) % 8 * QL_MICROSECOND;
    (void)ql_charge(work);
    for (volatile ql_time turns = work / 4; turns > 0; turns--)
        continue;
    (void)ql_yield();
}

static void throw_balls(void *a_player) {
    player *self = a_player;
    for (int i = 0; i < BALLS_EACH; i++) {
        int number = atomic_fetch_add_explicit(&self->shared->next_number, 1, memory_order_relaxed);
        expect_ok(write_ball(self->shared->space, number % COLOURS, number));
        dawdle(self);
    }
}

static void catch_balls(void *a_player) {
    player *self = a_player;
    for (ql_status status = QL_OK; status != QL_CANCELLED; dawdle(self)) {
        int colour = rand_r(&self->random) % (COLOURS + 1), patience = rand_r(&self->random) % 12;
        bool reads = rand_r(&self->random) % 4 == 0;
        ball found = {colour, -1};
        ql_template wanted = colour == COLOURS ? any_ball : coloured(&found);
        status = (reads ? ql_object_read
                        : ql_object_take)(self->shared->space, &wanted, &found, sizeof found, NULL,
                                          patience > 8 ? QL_FOREVER : ql_after(patience * QL_MICROSECOND));
        atomic_fetch_add_explicit(&outcomes[status], 1, memory_order_relaxed);
        if (status != QL_OK) {
            expect((status == QL_TIMEOUT || status == QL_CANCELLED) && found.number == -1);
            continue;
        }
        expect(found.number % COLOURS == found.colour && (colour == COLOURS || colour == found.colour));
        atomic_fetch_add_explicit(&self->shared->taken[found.number], !reads, memory_order_relaxed);
    }
}

static void play(void *a_seed) {
    court *shared = calloc(1, sizeof *shared);
    shared->space = ql_object_space_new();
    player referee = {.random = *(unsigned *)a_seed}, throwers[PLAYERS], catchers[2 * PLAYERS];
    for (int i = 0; i < 2 * PLAYERS; i++) {
        catchers[i] = (player){shared, (unsigned)rand_r(&referee.random), NULL};
        catchers[i].group = start("catcher", catch_balls, &catchers[i]);
    }
    for (int i = 0; i < PLAYERS; i++) {
        throwers[i] = (player){shared, (unsigned)rand_r(&referee.random), NULL};
        throwers[i].group = start("thrower", throw_balls, &throwers[i]);
    }
    while (atomic_load_explicit(&shared->next_number, memory_order_relaxed) < PLAYERS * BALLS_EACH) {
        player *replaced = &catchers[rand_r(&referee.random) % (2 * PLAYERS)];
        ql_group_free(replaced->group);
        replaced->group = start("catcher", catch_balls, replaced);
        dawdle(&referee);
    }
    for (int i = 0; i < PLAYERS; i++)
        finish(throwers[i].group);
    for (int i = 0; i < 2 * PLAYERS; i++)
        ql_group_free(catchers[i].group);
    for (int number; (number = take_now(shared->space, any_ball)) >= 0;)
        shared->taken[number]++;
    for (int i = 0; i < PLAYERS * BALLS_EACH; i++)
        expect(shared->taken[i] == 1);
    ql_object_space_free(shared->space);
    free(shared);
}

static void every_entry_is_taken_exactly_once(void **state) {
    (void)state;
    for (unsigned seed = 1; seed <= ROUNDS; seed++)
        run_with(play, &seed,
                 seed % 4 ? (ql_settings){.threads = 4} : (ql_settings){.virtual_clock = true, .seed = seed});
    assert_true(outcomes[QL_OK] > 0 && outcomes[QL_TIMEOUT] > 0 && outcomes[QL_CANCELLED] > 0);
}

static void take_the_ball(void *space) {
    ball found = {0};
    expect_ok(ql_object_take(space, &any_ball, &found, sizeof found, NULL, QL_FOREVER));
    expect(found.number == 7);
}

static void kinds_that_are_used_once_leave_nothing_behind(void *unused) {
    (void)unused;
    enum { KINDS = 5000, LEAST_BYTES_OF_A_KIND = 48 };
    ql_object_space *space = ql_object_space_new();
    ql_group *waiting = ql_group_new();
    expect_ok(ql_spawn(waiting, "taker", take_the_ball, space));
    expect_ok(ql_object_write(space, "bat", &(ball){1, 9}, sizeof(ball)));
    expect_ok(ql_sleep(QL_SECOND));

    size_t before = heap_in_use();
    for (int i = 0; i < KINDS; i++) {
        char kind[32];
        snprintf(kind, sizeof kind, "reply %d", i);
        expect_ok(ql_object_write(space, kind, &(ball){0, i}, sizeof(ball)));
        expect(take_now(space, (ql_template){.kind = kind}) == i);
    }
    expect(heap_in_use() < before + KINDS * LEAST_BYTES_OF_A_KIND / 10);

    expect(take_now(space, (ql_template){.kind = "bat"}) == 9);
    expect_ok(write_ball(space, 0, 7));
    expect_ok(ql_group_join(waiting));
    ql_group_free(waiting);
    ql_object_space_free(space);
}

/* ---- Holding ---- */

static ql_hold *hold_now(ql_object_space *space, int number) {
    ball found = {0};
    ql_hold *hold = NULL;
    expect_ok(ql_object_hold(space, &any_ball, &found, sizeof found, NULL, &hold, 0));
    expect(found.number == number);
    return hold;
}

static void a_commit_writes_all_or_gives_the_entry_back(void *unused) {
    (void)unused;
    ql_object_space *space = ql_object_space_new();
    expect_ok(write_ball(space, 0, 1));
    ql_object_entry results[] = {{.kind = "ball", .data = &(ball){1, 2}, .size = sizeof(ball)},
                                 {.kind = NULL}};
    expect_status(ql_object_commit(hold_now(space, 1), results, 2), QL_MISUSE);
    ql_hold *hold = hold_now(space, 1);
    expect(take_now(space, any_ball) == -1);

    caller waiting = {.space = space};
    ql_group *group = start("caller", call, &waiting);
    expect_ok(ql_sleep(QL_SECOND));
    ql_object_release(hold);
    finish(group);
    expect(waiting.status == QL_OK && waiting.found.number == 1);

    expect_ok(write_ball(space, 0, 3));
    results[1] = (ql_object_entry){.kind = "ball", .data = &(ball){1, 4}, .size = sizeof(ball)};
    expect_ok(ql_object_commit(hold_now(space, 3), results, 2));
    hold_now(space, 2); /* freeing the space ends it */
    hold = hold_now(space, 4);
    expect(take_now(space, any_ball) == -1);
    ql_object_space_close(space);
    expect_status(ql_object_commit(hold, NULL, 0), QL_CLOSED);
    ql_object_space_free(space);
}

/* The list is in order of writing, and is searched from its start. */
static void any_calls_agree_with_a_plain_list(void *unused) {
    (void)unused;
    enum { STEPS = 4000 };
    struct {
        ball value;
        ql_hold *hold;
        bool gone;
    } *list = calloc(STEPS, sizeof *list);
    ql_object_space *space = ql_object_space_new();
    unsigned random = 1;
    for (int step = 0, count = 0; step < STEPS; step++) {
        int deed = rand_r(&random) % 8, chosen = count ? count - 1 - rand_r(&random) % count % 200 : 0;
        ball example = {rand_r(&random) % 5, chosen};
        if (deed < 3) {
            list[count].value = (ball){example.colour, count};
            expect_ok(write_ball(space, example.colour, count++));
        } else if (list[chosen].hold) {
            if ((list[chosen].gone = deed == 3))
                expect_ok(ql_object_commit(list[chosen].hold, NULL, 0));
            else
                ql_object_release(list[chosen].hold);
            list[chosen].hold = NULL;
        } else {
            int by = rand_r(&random) % (1 + 4 * step / STEPS), at = 0; /* later indexes meet held entries */
            ql_template wanted = {.kind = "ball", .example = &example};
            wanted.fields[1] = by & 1 ? (ql_field)QL_FIELD(ball, colour) : (ql_field){0};
            wanted.fields[3] = by & 2 ? (ql_field)QL_FIELD(ball, number) : (ql_field){0};
            while (at < count && (list[at].gone || list[at].hold || (by & 2 && at != chosen) ||
                                  (by & 1 && list[at].value.colour != example.colour)))
                at++;
            if (deed == 3 || at == count) {
                expect(take_now(space, wanted) == (at < count ? at : -1));
                list[at].gone = at < count;
            } else {
                expect_ok(ql_object_hold(space, &wanted, &example, sizeof example, NULL, &list[at].hold, 0));
                expect(example.number == at);
            }
        }
    }
    ql_object_space_free(space);
    free(list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        everywhere(the_oldest_match_is_read_often_and_taken_once),
        everywhere(sizes_and_arguments_are_checked),
        cmocka_unit_test(outside_a_process_only_writing_works),
        on_virtual_clock(waiters_are_served_in_order_of_arrival),
        everywhere(a_cancelled_process_writes_but_takes_nothing),
        cmocka_unit_test(every_entry_is_taken_exactly_once),
        on_virtual_clock(kinds_that_are_used_once_leave_nothing_behind),
        on_virtual_clock(a_commit_writes_all_or_gives_the_entry_back),
        on_virtual_clock(any_calls_agree_with_a_plain_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
