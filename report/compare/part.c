#include "compare/compared.h"

#include <stdarg.h>
#include <stdio.h>

QL_PRINTF(2, 0) static void put_formatted(ql_writer *out, const char *format, va_list values) {
    char text[1000];
    vsnprintf(text, sizeof text, format, values);
    ql_put_text(out, text);
}

void ql_part_cell(ql_compared_part *part, const char *format, ...) {
    va_list values;
    va_start(values, format);
    put_formatted(&part->cells, format, values);
    va_end(values);
    part->cell_count++;
}

void ql_part_sentence(ql_compared_part *part, const char *format, ...) {
    va_list values;
    va_start(values, format);
    put_formatted(&part->sentences, format, values);
    va_end(values);
}
