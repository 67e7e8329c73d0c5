/* Arithmetic on whole arrays, element by element. */
#include "array/rows.h"

#include <complex.h>
#include <quadlink/internal/error.h>

typedef enum { FILL, COPY, ADD, SUBTRACT, MULTIPLY, DIVIDE, SCALE, ADD_SCALED } operation;

typedef struct {
    ql_walk walk; /* through out, a and b */
    operation kind;
    ql_complex factor;
} job;

#define REAL_TIMES(a, b) ((a) * (b))
#define REAL_OVER(a, b) ((a) / (b))

#define EACH(value)                                                                                          \
    QL_PRIVATE_INDEPENDENT for (ptrdiff_t i = 0; i < length; i++) out[i * out_step] = (value);               \
    break
#define A a[i * a_step]
#define B b[i * b_step]

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define DEFINE_ROW(name, type, times, over)                                                                  \
    QL_ROWS_INLINE void name(const ql_row *row, const job *work, ptrdiff_t out_step, ptrdiff_t a_step,       \
                             ptrdiff_t b_step) {                                                             \
        type *out = row->data[0];                                                                            \
        const type *a = row->data[1], *b = row->data[2], factor = (type)work->factor;                        \
        const ptrdiff_t length = row->length;                                                                \
        switch (work->kind) {                                                                                \
        case FILL:                                                                                           \
            EACH(factor);                                                                                    \
        case COPY:                                                                                           \
            EACH(A);                                                                                         \
        case ADD:                                                                                            \
            EACH(A + B);                                                                                     \
        case SUBTRACT:                                                                                       \
            EACH(A - B);                                                                                     \
        case MULTIPLY:                                                                                       \
            EACH(times(A, B));                                                                               \
        case DIVIDE:                                                                                         \
            EACH(over(A, B));                                                                                \
        case SCALE:                                                                                          \
            EACH(times(A, factor));                                                                          \
        case ADD_SCALED:                                                                                     \
            EACH(A + times(B, factor));                                                                      \
        }                                                                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ROW(float_row, float, REAL_TIMES, REAL_OVER)
DEFINE_ROW(double_row, double, REAL_TIMES, REAL_OVER)
DEFINE_ROW(complex_float_row, ql_complex_float, ql_times_float, ql_over_float)
DEFINE_ROW(complex_double_row, ql_complex, ql_times_double, ql_over_double)

QL_ROWS_INLINE void any_row(const ql_row *row, const job *work, ptrdiff_t out_step, ptrdiff_t a_step,
                            ptrdiff_t b_step) {
    ql_element_type type = work->walk.arrays[0]->type;
    if (type == QL_FLOAT)
        float_row(row, work, out_step, a_step, b_step);
    else if (type == QL_DOUBLE)
        double_row(row, work, out_step, a_step, b_step);
    else if (type == QL_COMPLEX_FLOAT)
        complex_float_row(row, work, out_step, a_step, b_step);
    else
        complex_double_row(row, work, out_step, a_step, b_step);
}

static void strided_row(const ql_row *row, void *work) {
    any_row(row, work, row->stride[0], row->stride[1], row->stride[2]);
}

QL_ROWS_WIDE static void contiguous_row(const ql_row *row, void *work) {
    any_row(row, work, 1, 1, 1);
}

static void converted_row(const ql_row *row, void *arg) {
    const job *work = arg;
    ql_element_type to = work->walk.arrays[0]->type, from = work->walk.arrays[1]->type;
    void *out = row->data[0], *a = row->data[1];
    for (ptrdiff_t i = 0; i < row->length; i++) {
        ptrdiff_t source = i * row->stride[1], target = i * row->stride[0];
        ql_complex value = from == QL_FLOAT           ? (ql_complex)((float *)a)[source]
                           : from == QL_DOUBLE        ? (ql_complex)((double *)a)[source]
                           : from == QL_COMPLEX_FLOAT ? (ql_complex)((ql_complex_float *)a)[source]
                                                      : ((ql_complex *)a)[source];
        if (to == QL_FLOAT)
            ((float *)out)[target] = (float)creal(value);
        else if (to == QL_DOUBLE)
            ((double *)out)[target] = creal(value);
        else if (to == QL_COMPLEX_FLOAT)
            ((ql_complex_float *)out)[target] = (ql_complex_float)value;
        else
            ((ql_complex *)out)[target] = value;
    }
}

static void do_part(size_t begin, size_t end, void *arg) {
    const ql_walk *walk = &((job *)arg)->walk;
    const ptrdiff_t *stride = walk->axes[0].stride;
    bool wide = stride[0] == 1 && stride[1] == 1 && stride[2] == 1 && ql_simd_level() != QL_SIMD_SCALAR;
    bool converts = walk->arrays[0]->type != walk->arrays[1]->type;
    ql_walk_rows(walk, begin, end, converts ? converted_row : wide ? contiguous_row : strided_row, arg);
}

static ql_status apply_checked(operation kind, const ql_array *out, const ql_array *a, const ql_array *b,
                               ql_complex factor) {
    job work = {.kind = kind, .factor = factor};
    ql_walk_start(&work.walk, out, a, b);
    return ql_walk_share(&work.walk, do_part, &work);
}

static ql_status check_input(operation kind, const ql_array *out, const ql_array *input, const char *name) {
    QL_TRY(ql_array_check_named(input, name));
    QL_TRY(ql_array_check_lengths(out, "the result", input, name));
    bool converts = kind == COPY && (ql_element_is_complex(out->type) || !ql_element_is_complex(input->type));
    if (input->type != out->type && !converts)
        return ql_fail(QL_MISUSE, "the result holds %s, but %s holds %s", ql_element_name(out->type), name,
                       ql_element_name(input->type));
    if (!ql_arrays_coincide(out, input) && ql_checked_arrays_overlap(out, input))
        return ql_fail(QL_MISUSE, "the result overlaps %s without being the same; write to another array",
                       name);
    return QL_OK;
}

/* An input that the operation lacks is given as the array before it. */
static ql_status apply(operation kind, const ql_array *out, const ql_array *a, const ql_array *b,
                       ql_complex factor) {
    QL_TRY(ql_array_check_named(out, "the result"));
    QL_TRY(ql_array_check_writable(out, "the result"));
    if (a != out)
        QL_TRY(check_input(kind, out, a, a == b ? "the input" : "the first input"));
    if (b != a)
        QL_TRY(check_input(kind, out, b, "the second input"));
    if (cimag(factor) != 0 && !ql_element_is_complex(out->type))
        return ql_fail(QL_MISUSE, "an array of %s cannot take the complex number %g%+gi",
                       ql_element_name(out->type), creal(factor), cimag(factor));
    return apply_checked(kind, out, a, b, factor);
}

ql_status ql_array_copy_checked(const ql_array *out, const ql_array *a) {
    return apply_checked(COPY, out, a, a, 0);
}

ql_status ql_array_fill(ql_array out, ql_complex value) {
    return apply(FILL, &out, &out, &out, value);
}

ql_status ql_array_copy(ql_array out, ql_array a) {
    return apply(COPY, &out, &a, &a, 0);
}

ql_status ql_array_add(ql_array out, ql_array a, ql_array b) {
    return apply(ADD, &out, &a, &b, 0);
}

ql_status ql_array_subtract(ql_array out, ql_array a, ql_array b) {
    return apply(SUBTRACT, &out, &a, &b, 0);
}

ql_status ql_array_multiply(ql_array out, ql_array a, ql_array b) {
    return apply(MULTIPLY, &out, &a, &b, 0);
}

ql_status ql_array_divide(ql_array out, ql_array a, ql_array b) {
    return apply(DIVIDE, &out, &a, &b, 0);
}

ql_status ql_array_scale(ql_array out, ql_complex factor, ql_array a) {
    return apply(SCALE, &out, &a, &a, factor);
}

ql_status ql_array_add_scaled(ql_array out, ql_array a, ql_complex factor, ql_array b) {
    return apply(ADD_SCALED, &out, &a, &b, factor);
}
