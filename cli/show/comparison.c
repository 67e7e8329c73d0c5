#include "show/comparison.h"
#include "show/terminal.h"

#include <utf8proc.h>

/* The bytes of a cell that are shown: its first line, and no more than `most` columns. */
static size_t measure(const char *cell, int most, int *width) {
    size_t size = 0;
    for (*width = 0; cell[size] && cell[size] != '\n' && *width < most;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)cell + size, -1, &code);
        *width += length < 0 ? 1 : utf8proc_charwidth(code);
        size += length < 0 ? 1 : (size_t)length;
    }
    *width += cell[size] != '\0';
    return size;
}

static void print_table(const ql_compared_part *part) {
    enum { WIDEST = 60, GAP = 2 };
    int widths[QL_MOST_COMPARED + 1] = {0}, width;
    ql_reader cells = ql_reader_of(part->cells.data, part->cells.size);
    for (size_t i = 0; i < part->cell_count; i++) {
        measure(ql_get_text(&cells), WIDEST, &width);
        widths[i % part->columns] = width > widths[i % part->columns] ? width : widths[i % part->columns];
    }
    cells.at = cells.start;
    for (size_t i = 0; i < part->cell_count; i++) {
        const char *cell = ql_get_text(&cells);
        size_t size = measure(cell, WIDEST, &width), column = i % part->columns;
        fputs(column == 0 ? "  " : "", stdout);
        ql_print_bytes(stdout, cell, size);
        fputs(cell[size] ? "…" : "", stdout);
        if (column + 1 < part->columns)
            printf("%*s", widths[column] - width + GAP, "");
        else
            putchar('\n');
    }
}

void ql_print_comparison(const ql_comparison *comparison) {
    for (const ql_compared_part *part = comparison->parts; part < comparison->parts + QL_COMPARED_PARTS;
         part++) {
        ql_reader sentences = ql_reader_of(part->sentences.data, part->sentences.size);
        if (part->cell_count == part->columns && ql_reader_left(&sentences) == 0)
            continue;
        if (part->cell_count > part->columns) {
            printf("%s%s%s\n", ql_style_code(stdout, QL_BOLD), part->title, ql_style_code(stdout, QL_PLAIN));
            print_table(part);
        }
        while (ql_reader_left(&sentences) > 0)
            ql_print(stdout, "%s\n", ql_get_text(&sentences));
        putchar('\n');
    }
}
