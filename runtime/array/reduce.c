/* Sums, dot products and extremes. Each stretch of the arrays has a tally of its own, and `lock` guards the
 * total into which they are merged. */
#include "array/exact_sum.h"
#include "array/rows.h"

#include <math.h>
#include <pthread.h>
#include <quadlink/internal/error.h>
#include <string.h>

typedef struct {
    ql_walk walk; /* through a and b */
    ql_reduction kind;
    pthread_mutex_t lock;
    ql_tally *total;
} job;

typedef struct {
    const job *work;
    ql_tally tally;
} stretch;

/* Turns a double's bits into an integer of the same order, and back. NaNs lie beyond the infinities. */
QL_ROWS_INLINE int64_t flip(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

QL_ROWS_INLINE int64_t key_of(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return flip(bits);
}

static double value_of(int64_t key) {
    double value;
    key = flip(key);
    memcpy(&value, &key, sizeof value);
    return value;
}

/* Unlike hypot, it has the same bits everywhere. The scale keeps the squares within range. */
QL_ROWS_INLINE double modulus(double real, double imaginary) {
    double size = fabs(real) + fabs(imaginary), scale = size > 0x1p500    ? 0x1p-600
                                                        : size < 0x1p-400 ? 0x1p600
                                                                          : 1;
    return sqrt(real * scale * (real * scale) + imaginary * scale * (imaginary * scale)) / scale;
}

/* Real numbers that lie `step` apart: the elements of a block, or one of their two parts. */
typedef struct {
    const void *data;
    ptrdiff_t step;
    bool single;
} numbers;

QL_ROWS_INLINE double number(numbers from, ptrdiff_t i) {
    return from.single ? ((const float *)from.data)[i * from.step]
                       : ((const double *)from.data)[i * from.step];
}

QL_ROWS_INLINE numbers skip(numbers from, ptrdiff_t count) {
    from.data = (const char *)from.data + count * (from.single ? 4 : 8);
    return from;
}

QL_ROWS_INLINE void add_terms(ql_tally *tally, numbers a, const numbers *b, bool paired, ptrdiff_t count) {
    if (!b && !paired && !a.single && a.step == 1) {
        ql_exact_sum_add(&tally->real, a.data, count);
        return;
    }
    _Alignas(64) double real[QL_SUM_BLOCK], imaginary[QL_SUM_BLOCK];
    for (ptrdiff_t i = 0; i < count; i++) {
        double p = number(a, i), r = b ? number(*b, i) : 1;
        if (paired) {
            double q = number(skip(a, 1), i), s = b ? number(skip(*b, 1), i) : 0;
            real[i] = b ? p * r + q * s : p;
            imaginary[i] = b ? p * s - q * r : q;
        } else {
            real[i] = p * r;
        }
    }
    ql_exact_sum_add(&tally->real, real, count);
    if (paired)
        ql_exact_sum_add(&tally->imaginary, imaginary, count);
}

QL_ROWS_INLINE void note_extremes(ql_tally *tally, numbers a, bool paired, ptrdiff_t count) {
    int64_t least = tally->least, greatest = tally->greatest;
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t key = key_of(paired ? modulus(number(a, i), number(skip(a, 1), i)) : number(a, i));
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    tally->least = least;
    tally->greatest = greatest;
}

QL_ROWS_INLINE void tally_typed_row(const ql_row *row, stretch *own, ptrdiff_t a_step, ptrdiff_t b_step,
                                    bool single, bool paired) {
    ql_tally *tally = &own->tally;
    numbers a_row = {row->data[0], paired ? 2 * a_step : a_step, single};
    numbers b_row = {row->data[1], paired ? 2 * b_step : b_step, single};
    for (ptrdiff_t done = 0; done < row->length; done += QL_SUM_BLOCK) {
        ptrdiff_t count = row->length - done < QL_SUM_BLOCK ? row->length - done : QL_SUM_BLOCK;
        numbers a = skip(a_row, done * a_row.step), b = skip(b_row, done * b_row.step);
        if (own->work->kind == QL_REDUCE_EXTREMES)
            note_extremes(tally, a, paired, count);
        else if (own->work->kind == QL_REDUCE_SUM)
            add_terms(tally, a, NULL, paired, count);
        else
            add_terms(tally, a, &b, paired, count);
    }
}

static void strided_row(const ql_row *row, void *arg) {
    stretch *own = arg;
    ql_element_type type = own->work->walk.arrays[0]->type;
    tally_typed_row(row, own, row->stride[0], row->stride[1], type == QL_FLOAT || type == QL_COMPLEX_FLOAT,
                    ql_element_is_complex(type));
}

QL_ROWS_WIDE static void contiguous_row(const ql_row *row, void *arg) {
    stretch *own = arg;
    ql_element_type type = own->work->walk.arrays[0]->type;
    if (type == QL_FLOAT)
        tally_typed_row(row, own, 1, 1, true, false);
    else if (type == QL_DOUBLE)
        tally_typed_row(row, own, 1, 1, false, false);
    else if (type == QL_COMPLEX_FLOAT)
        tally_typed_row(row, own, 1, 1, true, true);
    else
        tally_typed_row(row, own, 1, 1, false, true);
}

static ql_tally empty_tally(void) {
    return (ql_tally){.least = key_of(INFINITY), .greatest = key_of(-INFINITY)};
}

void ql_tally_merge(ql_tally *total, const ql_tally *next) {
    ql_exact_sum_merge(&total->real, &next->real);
    ql_exact_sum_merge(&total->imaginary, &next->imaginary);
    total->least = next->least < total->least ? next->least : total->least;
    total->greatest = next->greatest > total->greatest ? next->greatest : total->greatest;
}

static void tally_stretch(size_t begin, size_t end, void *arg) {
    job *work = arg;
    stretch own = {.work = work, .tally = empty_tally()};
    const ptrdiff_t *stride = work->walk.axes[0].stride;
    bool wide = stride[0] == 1 && stride[1] == 1 && ql_simd_level() != QL_SIMD_SCALAR;
    ql_walk_rows(&work->walk, begin, end, wide ? contiguous_row : strided_row, &own);
    pthread_mutex_lock(&work->lock);
    ql_tally_merge(work->total, &own.tally);
    pthread_mutex_unlock(&work->lock);
}

static ql_status check_arguments(ql_reduction kind, const ql_array *a, const ql_array *b, const double *first,
                                 const double *second) {
    QL_TRY(ql_array_check_named(a, kind == QL_REDUCE_DOT ? "the first array" : "the array"));
    if (kind != QL_REDUCE_EXTREMES && (!first || (!second && ql_element_is_complex(a->type))))
        return ql_fail(QL_MISUSE, "the place for the sum's %s part is NULL", first ? "imaginary" : "real");
    if (kind != QL_REDUCE_DOT)
        return QL_OK;
    QL_TRY(ql_array_check_named(b, "the second array"));
    if (a->type != b->type)
        return ql_fail(QL_MISUSE, "the first array holds %s, but the second holds %s",
                       ql_element_name(a->type), ql_element_name(b->type));
    return ql_array_check_lengths(a, "the first array", b, "the second");
}

ql_status ql_tally_arrays(ql_reduction kind, const ql_array *a, const ql_array *b, const double *first,
                          const double *second, ql_tally *tally) {
    *tally = empty_tally();
    QL_TRY(check_arguments(kind, a, b, first, second));
    job work = {.kind = kind, .lock = PTHREAD_MUTEX_INITIALIZER, .total = tally};
    ql_walk_start(&work.walk, a, kind == QL_REDUCE_DOT ? b : a, a);
    return ql_walk_share(&work.walk, tally_stretch, &work);
}

void ql_tally_results(const ql_tally *tally, ql_reduction kind, double *first, double *second) {
    double least = value_of(tally->least), greatest = value_of(tally->greatest);
    if (isnan(least) || isnan(greatest))
        least = greatest = NAN;
    if (first)
        *first = kind == QL_REDUCE_EXTREMES ? least : ql_exact_sum_value(&tally->real);
    if (second)
        *second = kind == QL_REDUCE_EXTREMES ? greatest : ql_exact_sum_value(&tally->imaginary);
}

static ql_status reduce(ql_reduction kind, const ql_array *a, const ql_array *b, double *first,
                        double *second) {
    ql_tally tally;
    QL_TRY(ql_tally_arrays(kind, a, b, first, second, &tally));
    ql_tally_results(&tally, kind, first, second);
    return QL_OK;
}

ql_status ql_array_sum(ql_array a, double *real, double *imaginary) {
    return reduce(QL_REDUCE_SUM, &a, &a, real, imaginary);
}

ql_status ql_array_dot(ql_array a, ql_array b, double *real, double *imaginary) {
    return reduce(QL_REDUCE_DOT, &a, &b, real, imaginary);
}

ql_status ql_array_extremes(ql_array a, double *least, double *greatest) {
    return reduce(QL_REDUCE_EXTREMES, &a, &a, least, greatest);
}
