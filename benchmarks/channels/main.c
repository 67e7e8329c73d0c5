/* bench_channels CASE COUNT [THREADS]: prints the case's figure. */
#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    double (*measure)(int64_t count);
} cases[] = {
    {"ping-pong", ping_pong},       {"commstime", comms_time},
    {"ring-1000", ring_of_1000},    {"ring-100000", ring_of_100000},
    {"alt-4", alt_over_4},          {"buffered-64", buffered_stream},
    {"spawn-join", spawn_and_join}, {"link", link_ping_pong},
    {"mailbox", mailbox_ping_pong}, {"farm-10us", farm_of_10us},
    {"farm-1us", farm_of_1us},      {"parked", parked},
    {"waiting", waiting},
};

void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "bench_channels: expected %s. %s\n", what, ql_error_text());
        exit(1);
    }
}

ql_channel *new_channel(void) {
    ql_channel *channel = ql_channel_new();
    require(channel, "a channel");
    return channel;
}

ql_group *new_group(void) {
    ql_group *group = ql_group_new();
    require(group, "a group");
    return group;
}

void spawn(ql_group *group, void (*body)(void *), void *arg) {
    require(ql_spawn(group, "part", body, arg) == QL_OK, "a process");
}

static void measure(void *arg) {
    char **words = arg;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, words[1]) == 0) {
            printf("%.4g\n", cases[i].measure(strtoll(words[2], NULL, 10)));
            return;
        }
    }
    require(false, "the name of a case");
}

int main(int count, char **words) {
    require(count == 3 || count == 4, "CASE COUNT [THREADS]");
    ql_settings settings = {.threads = count == 4 ? (int)strtol(words[3], NULL, 10) : 0};
    require(ql_run(measure, words, &settings) == QL_OK, "the run to end well");
    return 0;
}
