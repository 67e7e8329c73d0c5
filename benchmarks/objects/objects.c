/* bench_objects ROUNDS COUNT: the least processor time for COUNT keyed calls, beside that for twice and ten
 * times as many. Each case asks for the newest first, which is the worst order for a search. */
#include <quadlink/objects.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static ql_object_space *space;

static void check(bool holds) {
    if (holds)
        return;
    fprintf(stderr, "a wrong answer; the last error was: %s\n", ql_error_text());
    abort();
}

static void put(const char *kind, long key) {
    check(ql_object_write(space, kind, &key, sizeof key) == QL_OK);
}

static void take(const char *kind, long key) {
    long found = -1;
    ql_template wanted = {.kind = kind, .example = &key, .fields = {{.size = sizeof key}}};
    check(ql_object_take(space, &wanted, &found, sizeof found, NULL, QL_FOREVER) == QL_OK && found == key);
}

static void many_entries(long count) {
    for (long key = 0; key < count; key++)
        put("entry", key);
    while (count-- > 0)
        take("entry", count);
}

static void many_kinds(long count) {
    char kind[32];
    for (long i = 0; i < 2 * count; i++) {
        long key = i < count ? i : 2 * count - 1 - i;
        snprintf(kind, sizeof kind, "kind %ld", key);
        (i < count ? put : take)(kind, key);
    }
}

static void take_next_key(void *next) {
    take("entry", (*(long *)next)++);
}

static void many_waiting_calls(long count) {
    ql_group *takers = ql_group_new();
    long started = 0;
    check(ql_group_set_stack_size(takers, 16 << 10) == QL_OK);
    for (long i = 0; i < count; i++)
        check(ql_spawn(takers, "taker", take_next_key, &started) == QL_OK);
    while (started < count)
        check(ql_yield() == QL_OK);
    while (count-- > 0)
        put("entry", count);
    check(ql_group_join(takers) == QL_OK);
    ql_group_free(takers);
}

static double least_ms(void (*work)(long), long count, long rounds) {
    clock_t least = 0;
    for (long round = 0; round < rounds; round++) {
        check((space = ql_object_space_new()) != NULL);
        clock_t began = clock();
        work(count);
        clock_t took = clock() - began;
        least = round == 0 || took < least ? took : least;
        ql_object_space_free(space);
    }
    return 1e3 * (double)least / CLOCKS_PER_SEC;
}

static void measure(void *arguments) {
    static const struct {
        const char *name;
        void (*work)(long);
    } cases[] = {{.name = "entries", .work = many_entries},
                 {.name = "kinds", .work = many_kinds},
                 {.name = "waiting calls", .work = many_waiting_calls}};
    long rounds = strtol(((char **)arguments)[1], NULL, 10),
         count = strtol(((char **)arguments)[2], NULL, 10);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double once = least_ms(cases[i].work, count, rounds);
        printf("%ld %s: %.2f ms; twice as many cost %.2f times that", count, cases[i].name, once,
               least_ms(cases[i].work, 2 * count, rounds) / once);
        printf(", and ten times as many %.1f\n", least_ms(cases[i].work, 10 * count, rounds) / once);
    }
}

int main(int argc, char **argv) {
    return argc != 3 || ql_run(measure, (void *)argv, &(ql_settings){.threads = 1}) != QL_OK;
}
