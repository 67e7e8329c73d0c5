/* The sieve of Eratosthenes as a pipeline that grows: each stage keeps the first number that reaches it,
 * which is a prime, starts the next stage, and passes on what that prime does not divide. */
#include <quadlink/runtime.h>

#include <stdatomic.h>
#include <stdio.h>

enum { LIMIT = 2000, PRIMES_BELOW_LIMIT = 303 };

static atomic_int primes_found, largest_prime;

static bool receive(ql_channel *in, int *number) {
    return ql_receive(in, number, sizeof *number, NULL, QL_FOREVER) == QL_OK;
}

static bool send(ql_channel *out, int number) {
    return ql_send(out, &number, sizeof number, QL_FOREVER) == QL_OK;
}

static void stage(void *in);

/* Runs `feed` in parallel with a new stage, and returns when both have ended, as occam's PAR does. */
static void feed_next_stage(void (*feed)(ql_channel *in, ql_channel *out, int prime), ql_channel *in,
                            int prime) {
    ql_channel *out = ql_channel_new();
    ql_group *group = ql_group_new();
    if (out && group && ql_spawn(group, "stage", stage, out) == QL_OK) {
        feed(in, out, prime);
        ql_channel_close(out);
        ql_group_join(group);
    }
    ql_group_free(group);
    ql_channel_free(out);
}

static void filter(ql_channel *in, ql_channel *out, int prime) {
    for (int number; receive(in, &number);)
        if (number % prime != 0 && !send(out, number))
            return;
}

static void stage(void *in) {
    int prime;
    if (!receive(in, &prime))
        return;
    primes_found++;
    largest_prime = prime;
    feed_next_stage(filter, in, prime);
}

static void count_up(ql_channel *in, ql_channel *out, int first) {
    (void)in;
    for (int number = first; number < LIMIT && send(out, number);)
        number++;
}

static void sieve(void *unused) {
    (void)unused;
    feed_next_stage(count_up, NULL, 2);
}

int main(void) {
    if (ql_run(sieve, NULL, NULL) != QL_OK) {
        fprintf(stderr, "%s\n", ql_error_text());
        return 1;
    }
    printf("%d primes below %d; the largest is %d\n", primes_found, LIMIT, largest_prime);
    return primes_found == PRIMES_BELOW_LIMIT ? 0 : 1;
}
