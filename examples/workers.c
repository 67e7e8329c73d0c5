/* A master and workers on the shared object space. They count primes, and every range is counted exactly
 * once, even if hosts are lost or join meanwhile.
 *
 *     quadlink launch --hosts 3 --listen 'tcp://lab0:7400' --key lab.key -- workers [RANGES]
 *     quadlink join tcp://lab0:7400 --key lab.key -- workers
 *
 * Run by itself, it gets one node.
 */
#include <quadlink/objects.h>
#include <quadlink/topology.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANGE = 10000 };

typedef struct {
    int64_t first, primes;
} range;

static void count_primes(void *argument) {
    range *task = argument;
    for (int64_t n = task->first; n < task->first + RANGE; n++) {
        int64_t factor = 2;
        while (factor * factor <= n && n % factor != 0)
            factor++;
        task->primes += n > 1 && factor * factor > n;
    }
}

static int worker(ql_node *node, void *unused) {
    (void)unused;
    for (;;) {
        range task;
        ql_hold *hold;
        if (ql_object_hold(ql_node_space(node), &(ql_template){.kind = "task"}, &task, sizeof task, NULL,
                           &hold, QL_FOREVER) != QL_OK)
            return 1; /* a worker is cancelled when the master returns, and its status then does not count */
        if (ql_blocking(count_primes, &task) != QL_OK) {
            ql_object_release(hold);
            return 1;
        }
        if (ql_object_commit(hold, &(ql_object_entry){.kind = "result", .data = &task, .size = sizeof task},
                             1) != QL_OK)
            return 1;
    }
}

static int master(ql_node *node, void *argument) {
    ql_object_space *space = ql_node_space(node);
    int64_t ranges = *(const int64_t *)argument, primes = 0;
    for (int64_t i = 0; i < ranges; i++)
        if (ql_object_write(space, "task", &(range){.first = i * RANGE}, sizeof(range)) != QL_OK)
            return 1;
    for (int64_t i = 0; i < ranges; i++) {
        range done = {.first = i * RANGE};
        ql_template wanted = {.kind = "result", .example = &done, .fields = {QL_FIELD(range, first)}};
        if (ql_object_take(space, &wanted, &done, sizeof done, NULL, QL_FOREVER) != QL_OK)
            return 1;
        primes += done.primes;
    }
    printf("there are %lld primes below %lld\n", (long long)primes, (long long)ranges * RANGE);
    return ranges == 10 && primes != 9592;
}

int main(int argc, char **argv) {
    int64_t ranges = argc > 1 ? strtoll(argv[1], NULL, 10) : 10;
    return ql_master_main(master, worker, &ranges);
}
