/* One item of a list, as text. */
#include "space/text.h"

#include <math.h>

void ql_space_put_item(const ql_space *space, size_t parameter, const void *genome, size_t item,
                       ql_writer *out) {
    const ql_parameter *shown = &space->parameters[parameter];
    double value = shown->kind->number(shown, (const char *)genome + shown->offset, item);
    if (shown->kind == &ql_choice_genes)
        ql_put_chars(out, shown->choices->items[(size_t)value]->text);
    else if (shown->kind == &ql_boolean_genes)
        ql_put_chars(out, value != 0 ? "true" : "false");
    else
        ql_put_number(out, value, value == floor(value) && fabs(value) <= 0x1p53, false);
}
