/* A text with places such as {{width}} and {{x[2]:.3f}}, which a candidate's values fill. */
#ifndef EVALUATE_DECK_TEMPLATE_H
#define EVALUATE_DECK_TEMPLATE_H

#include <quadlink/internal/list.h>
#include <quadlink/internal/space.h>

/* All zero is empty. */
typedef struct {
    const ql_space *space;
    QL_LIST(struct ql_template_piece) pieces;
} ql_template;

typedef struct {
    const void *genome;
    uint64_t id;
    uint32_t seed;
} ql_filling;

/* It borrows the text, which may hold any bytes, and the space. QL_INVALID begins with ORIGIN:LINE:COLUMN.
 * Clear the template either way. */
ql_status ql_template_parse(ql_template *template, const char *origin, const char *text, size_t size,
                            const ql_space *space);
void ql_template_clear(ql_template *template);

bool ql_template_uses(const ql_template *template, size_t parameter);
/* Appends the filled text. What a value holds is never looked at again. */
ql_status ql_template_fill(const ql_template *template, const ql_filling *filling, ql_writer *out);

#endif
