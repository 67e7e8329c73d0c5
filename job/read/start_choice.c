/* Which of a table's candidates a first population begins with. */
#include "read/start.h"

#include <math.h>
#include <stdlib.h>

static int by_merit(const void *left, const void *right) {
    const ql_start_row *a = left, *b = right;
    if (a->guess != b->guess)
        return a->guess ? -1 : 1;
    if (a->violation != b->violation)
        return a->violation < b->violation ? -1 : 1;
    for (size_t i = 0; isfinite(a->violation) && i < a->width; i++)
        if (a->costs[i] != b->costs[i])
            return a->costs[i] < b->costs[i] ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_genome(const void *left, const void *right) {
    const ql_start_row *a = left, *b = right;
    int order = memcmp(a->digest, b->digest, sizeof a->digest);
    return order ? order : by_merit(a, b);
}

static size_t drop_repeats(ql_start_row *rows, size_t count) {
    qsort(rows, count, sizeof *rows, by_genome);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || memcmp(rows[i].digest, rows[kept - 1].digest, sizeof rows->digest) != 0)
            rows[kept++] = rows[i];
    return kept;
}

static void exchange(ql_start_row *a, ql_start_row *b) {
    ql_start_row held = *a;
    *a = *b;
    *b = held;
}

/* Only the latest of a long front are compared, which keeps the time linear. With two objectives that is
 * exact; with more, a row that slips through is still a fair start. */
static bool is_covered(const ql_start_row *front, size_t size, const ql_start_row *row) {
    enum { MOST_COMPARED = 1000 };
    for (size_t back = 1; back <= size && back <= MOST_COMPARED; back++) {
        size_t i = 0;
        while (i < row->width && front[size - back].costs[i] <= row->costs[i])
            i++;
        if (i == row->width)
            return true;
    }
    return false;
}

/* Takes one Pareto front after another from the feasible rows. From the first front that does not fit, it
 * takes evenly spaced rows. */
static void take_fronts(ql_start_row *rows, size_t count, size_t room) {
    while (room > 0 && count > room) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (!is_covered(rows, size, &rows[i]))
                exchange(&rows[size++], &rows[i]);
        if (size >= room) {
            for (size_t i = 1; i < room; i++)
                exchange(&rows[i], &rows[i * (size - 1) / (room - 1)]);
            return;
        }
        rows += size;
        count -= size;
        room -= size;
        qsort(rows, count, sizeof *rows, by_merit);
    }
}

size_t ql_start_choose(ql_start_row *rows, size_t count, size_t room, size_t *guesses) {
    count = drop_repeats(rows, count);
    qsort(rows, count, sizeof *rows, by_merit);
    *guesses = 0;
    while (*guesses < count && rows[*guesses].guess)
        ++*guesses;
    size_t feasible = *guesses;
    while (feasible < count && rows[feasible].violation == 0)
        feasible++;
    if (rows->width > 1)
        take_fronts(rows + *guesses, feasible - *guesses, room);
    return count;
}
