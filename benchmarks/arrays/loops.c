/* bench_arrays PEER.so ROUNDS ELEMENTS: array loops beside peer.f90's, in turns on the same memory. Our times
 * include the checks. Each turn visits about ELEMENTS elements. */
#include "../rounds.h"

#include <dlfcn.h>
#include <quadlink/array.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    ql_array out, a, b;
} operands;

static void real_stencil(ql_loop *loop, void *arg) {
    const operands *of = arg;
    QL_WRITES(loop, double, out, of->out);
    QL_READS(loop, double, a, of->a, 1);
    QL_READS(loop, double, b, of->b, 0);
    QL_FOR(loop, y, x)
        QL_AT(out, y, x) =
            0.25 * (QL_AT(a, y - 1, x) + QL_AT(a, y + 1, x) + QL_AT(a, y, x - 1) + QL_AT(a, y, x + 1)) -
            QL_AT(b, y, x);
}

static void float_stencil(ql_loop *loop, void *arg) {
    const operands *of = arg;
    QL_WRITES(loop, float, out, of->out);
    QL_READS(loop, float, a, of->a, 1);
    QL_READS(loop, float, b, of->b, 0);
    QL_FOR(loop, z, y, x)
        QL_AT(out, z, y, x) =
            QL_AT(b, z, y, x) * (QL_AT(a, z - 1, y, x) + QL_AT(a, z + 1, y, x) + QL_AT(a, z, y - 1, x) +
                                 QL_AT(a, z, y + 1, x) + QL_AT(a, z, y, x - 1) + QL_AT(a, z, y, x + 1));
}

static void complex_stencil(ql_loop *loop, void *arg) {
    const operands *of = arg;
    QL_WRITES(loop, ql_complex, out, of->out);
    QL_READS(loop, ql_complex, a, of->a, 1);
    QL_READS(loop, ql_complex, b, of->b, 0);
    QL_FOR(loop, y, x)
        QL_AT(out, y, x) = ql_times(QL_AT(b, y, x), QL_AT(a, y - 1, x) + QL_AT(a, y + 1, x) +
                                                        QL_AT(a, y, x - 1) + QL_AT(a, y, x + 1));
}

static void complex_float_product(ql_loop *loop, void *arg) {
    const operands *of = arg;
    QL_WRITES(loop, ql_complex_float, out, of->out);
    QL_READS(loop, ql_complex_float, a, of->a, 0);
    QL_READS(loop, ql_complex_float, b, of->b, 0);
    QL_FOR(loop, y, x)
        QL_AT(out, y, x) = ql_times(QL_AT(a, y, x), QL_AT(b, y, x)) + QL_AT(a, y, x);
}

static ql_status real_add_scaled(const operands *of) {
    return ql_array_add_scaled(of->out, of->a, 0.3, of->b);
}

static ql_status complex_multiply(const operands *of) {
    return ql_array_multiply(of->out, of->a, of->b);
}

static ql_status complex_divide(const operands *of) {
    return ql_array_divide(of->out, of->a, of->b);
}

static ql_status real_sum(const operands *of) {
    return ql_array_sum(of->a, of->out.data, NULL);
}

static ql_status complex_dot(const operands *of) {
    return ql_array_dot(of->a, of->b, of->out.data, (double *)of->out.data + 1);
}

typedef struct {
    const char *name; /* of the peer's subroutine too */
    ql_element_type type;
    int rank, margin;
    ql_loop_body *body;
    ql_status (*call)(const operands *);
} work;

static const work works[] = {
    {"real_stencil", QL_DOUBLE, 2, 1, .body = real_stencil},
    {"float_stencil", QL_FLOAT, 3, 1, .body = float_stencil},
    {"complex_stencil", QL_COMPLEX_DOUBLE, 2, 1, .body = complex_stencil},
    {"complex_float_product", QL_COMPLEX_FLOAT, 2, 0, .body = complex_float_product},
    {"real_add_scaled", QL_DOUBLE, 2, 0, .call = real_add_scaled},
    {"complex_multiply", QL_COMPLEX_DOUBLE, 2, 0, .call = complex_multiply},
    {"complex_divide", QL_COMPLEX_DOUBLE, 2, 0, .call = complex_divide},
    {"real_sum", QL_DOUBLE, 2, 0, .call = real_sum},
    {"complex_dot", QL_COMPLEX_DOUBLE, 2, 0, .call = complex_dot},
};

typedef void subroutine(int side, void *out, void *a, void *b);

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static ql_array random_array(ql_element_type type, ql_range range, long size) {
    ql_array array;
    require(ql_array_new(type, range, &array) == QL_OK, "out of memory");
    for (long i = 0; i < (type >= QL_COMPLEX_FLOAT ? 2 * size : size); i++)
        if (type == QL_FLOAT || type == QL_COMPLEX_FLOAT)
            ((float *)array.data)[i] = (float)(drand48() + 0.1);
        else
            ((double *)array.data)[i] = drand48() + 0.1;
    return array;
}

static void run_ours(const work *each, operands *of) {
    ql_status status = each->call
                           ? each->call(of)
                           : ql_array_loop(ql_range_grow(of->out.range, -each->margin), each->body, of);
    require(status == QL_OK, ql_error_text());
}

static void check_answer(const work *each, subroutine *peer, int side, operands *of) {
    ql_array theirs;
    double least, greatest, scale;
    require(ql_array_new(each->type, of->out.range, &theirs) == QL_OK && ql_array_fill(of->out, 0) == QL_OK,
            "no array");
    peer(side, theirs.data, of->a.data, of->b.data);
    run_ours(each, of);
    require(ql_array_extremes(theirs, NULL, &scale) == QL_OK &&
                ql_array_subtract(theirs, theirs, of->out) == QL_OK &&
                ql_array_extremes(theirs, &least, &greatest) == QL_OK,
            "no comparison");
    double allowed = scale * (each->type == QL_FLOAT || each->type == QL_COMPLEX_FLOAT ? 1e-6 : 1e-12);
    require(scale > 0 && greatest <= allowed && -least <= allowed, "the answers differ");
    ql_array_free(&theirs);
}

/* The median of the peer's time over ours. */
static double compare(const work *each, subroutine *peer, int side, size_t rounds, long elements) {
    ql_range range = each->rank == 2 ? QL_SHAPE(side, side) : QL_SHAPE(side, side, side);
    long size = (long)side * side * (each->rank == 2 ? 1 : side), repeats = elements / size + 1;
    operands of = {random_array(each->type, range, size), random_array(each->type, range, size),
                   random_array(each->type, range, size)};
    check_answer(each, peer, side, &of);
    double ratios[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        double start = processor_seconds();
        for (long i = 0; i < repeats; i++)
            peer(side, of.out.data, of.a.data, of.b.data);
        double middle = processor_seconds();
        for (long i = 0; i < repeats; i++)
            run_ours(each, &of);
        ratios[round] = (middle - start) / (processor_seconds() - middle);
    }
    ql_array_free(&of.out);
    ql_array_free(&of.a);
    ql_array_free(&of.b);
    return median(ratios, rounds);
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: bench_arrays PEER.so ROUNDS ELEMENTS");
    void *library = dlopen(argv[1], RTLD_NOW);
    size_t rounds = strtoul(argv[2], NULL, 10);
    require(library && rounds >= 1 && rounds <= MOST_ROUNDS, "no peer, or a wrong number of rounds");
    static const int sides[2][3] = {{100, 316, 1000}, {22, 46, 100}};
    printf("%-24s %8s %8s %8s   (our speed over the peer's, by elements)\n", "", "10^4", "10^5", "10^6");
    for (const work *each = works; each < works + sizeof works / sizeof *works; each++) {
        subroutine *peer = (subroutine *)dlsym(library, each->name);
        require(peer, "the peer lacks a loop");
        printf("%-24s", each->name);
        for (int i = 0; i < 3; i++)
            printf(" %8.2f",
                   compare(each, peer, sides[each->rank - 2][i], rounds, strtol(argv[3], NULL, 10)));
        printf("\n");
    }
    return 0;
}
