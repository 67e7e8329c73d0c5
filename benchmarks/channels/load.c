/* The cases that measure the use of cores and memory. */
#include "cases.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WORKERS = 16 };

/* A job is `steps` steps of a generator, each of which needs the last. */
static int64_t steps;

static int64_t compute(int64_t seed) {
    uint64_t state = (uint64_t)seed;
    for (int64_t i = 0; i < steps; i++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return (int64_t)state;
}

static void calibrate(ql_time job_time) {
    double fastest = 1e9;
    steps = 100000;
    for (int trial = 0; trial < 20; trial++) {
        ql_time started = ql_now();
        volatile int64_t result = compute(trial);
        (void)result;
        double each = nanoseconds_each(started, steps);
        fastest = each < fastest ? each : fastest;
    }
    steps = (int64_t)((double)job_time / fastest);
}

typedef struct {
    ql_channel *requests, *replies;
} station;

static void serve(void *arg) {
    station own = *(station *)arg;
    for (int64_t job; get(own.requests, &job) && put(own.replies, compute(job));)
        continue;
}

/* The master gives each worker a job, and another whenever it replies. */
static double farm(ql_time job_time, int64_t count) {
    calibrate(job_time);
    ql_group *group = new_group();
    station stations[WORKERS];
    ql_guard guards[WORKERS];
    int64_t reply, checksum = 0, issued = 0;
    ql_time started = ql_now();
    for (size_t i = 0; i < WORKERS; i++) {
        stations[i] = (station){new_channel(), new_channel()};
        guards[i] = (ql_guard){.channel = stations[i].replies, .buffer = &reply, .capacity = sizeof reply};
        spawn(group, serve, &stations[i]);
    }
    for (; issued < WORKERS && issued < count; issued++)
        put(stations[issued].requests, issued);
    for (int64_t done = 0; done < count; done++) {
        size_t chosen;
        require(ql_alt(guards, WORKERS, &chosen, QL_FOREVER) == QL_OK, "a reply");
        checksum ^= reply;
        if (issued < count)
            put(stations[chosen].requests, issued++);
    }
    double each = nanoseconds_each(started, count);
    ql_group_free(group);
    for (int64_t job = 0; job < count; job++)
        checksum ^= compute(job);
    require(checksum == 0, "the right replies");
    return each;
}

double farm_of_10us(int64_t count) {
    return farm(10 * QL_MICROSECOND, count);
}

double farm_of_1us(int64_t count) {
    return farm(QL_MICROSECOND, count);
}

static long kibibytes_in_use(void) {
    FILE *status = fopen("/proc/self/status", "r");
    require(status, "/proc/self/status");
    long total = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmRSS:", 6) == 0 || strncmp(line, "VmPTE:", 6) == 0)
            total += strtol(line + 6, NULL, 10);
    fclose(status);
    return total;
}

static atomic_long arrived;

static void await_message(void *channel) {
    int64_t value;
    arrived++;
    get(channel, &value);
}

/* Each on a channel of its own. */
static void park(int64_t count) {
    ql_group *group = new_group();
    for (int64_t i = 0; i < count; i++)
        spawn(group, await_message, new_channel());
    while (arrived < count)
        ql_yield();
}

double parked(int64_t count) {
    long before = kibibytes_in_use();
    park(count);
    return (double)(kibibytes_in_use() - before) / (double)count;
}

double waiting(int64_t count) {
    park(1000);
    clock_t used = clock();
    ql_time started = ql_now();
    require(ql_sleep(count * QL_MILLISECOND) == QL_OK, "to sleep");
    return 100.0 * (double)(clock() - used) / CLOCKS_PER_SEC / nanoseconds_each(started, QL_SECOND);
}
