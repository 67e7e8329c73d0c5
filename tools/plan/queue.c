/* Backfill makes the oldest waiting step a promise: the time when enough processors are expected to be free,
 * and the number that it will leave spare. A later step may pass it if it is expected to end by then, or fits
 * in the spare ones.
 *
 * The promise is made once. Were it renewed at each event, every step that overran would count as about to
 * end, its processors would be lent again, and on a large cluster a wide step could wait for ever. As it is,
 * only steps that began before the promised time can delay it. */
#include "plan/queue.h"

#include <stdlib.h>
#include <sys/queue.h>

typedef struct booking {
    TAILQ_ENTRY(booking) link;
    int64_t width;
    double expected_ns, expected_end;
    uint64_t borrowed_from; /* the number of the promise whose spare processors it holds, or 0 */
} booking;

typedef struct {
    double time;
    int64_t width;
} release;

struct ql_step_queue {
    TAILQ_HEAD(, booking) waiting, running;
    int64_t idle;
    bool backfill;
    struct {
        bool stands;
        uint64_t number;
        double time;
        int64_t spare;
    } promise;
    release *releases;  /* room to sort the running steps */
    booking bookings[]; /* by individual */
};

ql_step_queue *ql_step_queue_new(size_t individuals, int64_t processors, bool backfill) {
    ql_step_queue *queue = calloc(1, sizeof *queue + individuals * sizeof *queue->bookings);
    if (!queue || !(queue->releases = calloc(individuals, sizeof *queue->releases))) {
        free(queue);
        return NULL;
    }
    TAILQ_INIT(&queue->waiting);
    TAILQ_INIT(&queue->running);
    queue->idle = processors;
    queue->backfill = backfill;
    return queue;
}

void ql_step_queue_free(ql_step_queue *queue) {
    if (queue)
        free(queue->releases);
    free(queue);
}

void ql_step_queue_add(ql_step_queue *queue, uint32_t individual, int64_t width, double expected_ns) {
    booking *added = &queue->bookings[individual];
    *added = (booking){.width = width, .expected_ns = expected_ns};
    TAILQ_INSERT_TAIL(&queue->waiting, added, link);
}

static int earlier_first(const void *a, const void *b) {
    double first = ((const release *)a)->time, second = ((const release *)b)->time;
    return (first > second) - (first < second);
}

static void make_promise(ql_step_queue *queue, const booking *oldest) {
    size_t count = 0;
    const booking *step;
    TAILQ_FOREACH(step, &queue->running, link) {
        queue->releases[count++] = (release){step->expected_end, step->width};
    }
    qsort(queue->releases, count, sizeof *queue->releases, earlier_first);
    int64_t spare = queue->idle - oldest->width;
    double time = 0;
    for (size_t i = 0; i < count && (spare < 0 || queue->releases[i].time == time); i++) {
        time = queue->releases[i].time;
        spare += queue->releases[i].width;
    }
    queue->promise.stands = true;
    queue->promise.number++;
    queue->promise.time = time;
    queue->promise.spare = spare;
}

/* The first step that may pass the oldest, or NULL. */
static booking *find_filler(ql_step_queue *queue, const booking *oldest, double now) {
    for (booking *step = TAILQ_NEXT(oldest, link); step; step = TAILQ_NEXT(step, link)) {
        if (step->width > queue->idle)
            continue;
        if (!queue->promise.stands)
            make_promise(queue, oldest);
        if (now + step->expected_ns <= queue->promise.time)
            return step;
        if (step->width <= queue->promise.spare) {
            queue->promise.spare -= step->width;
            step->borrowed_from = queue->promise.number;
            return step;
        }
    }
    return NULL;
}

bool ql_step_queue_start(ql_step_queue *queue, ql_time now, uint32_t *individual) {
    booking *step = TAILQ_FIRST(&queue->waiting);
    if (!step || queue->idle == 0)
        return false;
    if (step->width <= queue->idle)
        queue->promise.stands = false;
    else if (!queue->backfill || !(step = find_filler(queue, step, (double)now)))
        return false;
    TAILQ_REMOVE(&queue->waiting, step, link);
    TAILQ_INSERT_TAIL(&queue->running, step, link);
    step->expected_end = (double)now + step->expected_ns;
    queue->idle -= step->width;
    *individual = (uint32_t)(step - queue->bookings);
    return true;
}

void ql_step_queue_finish(ql_step_queue *queue, uint32_t individual) {
    booking *step = &queue->bookings[individual];
    TAILQ_REMOVE(&queue->running, step, link);
    queue->idle += step->width;
    if (queue->promise.stands && step->borrowed_from == queue->promise.number)
        queue->promise.spare += step->width;
}
