/* What the files of this folder share. */
#ifndef REPORT_PAGE_MARKUP_H
#define REPORT_PAGE_MARKUP_H

#include <quadlink/internal/chart.h>

/* Appends markup as it is. No text of a user's may go through this. */
#define ql_markup(page, ...) ql_put_format(&(page)->html, __VA_ARGS__)
/* Appends text, safe in an element or a quoted attribute. Past `limit` bytes it ends in an ellipsis. */
void ql_markup_text(ql_page *page, const char *text, size_t limit);
enum { QL_LABEL_LIMIT = 200 };

/* Ends the open table or list of facts, and appends the markup. */
void ql_markup_block(ql_page *page, const char *markup);

/* Opens a figure, with a legend if there are two names or more. `description` stands for the drawing where
 * that cannot be seen, and is freed. */
void ql_markup_figure(ql_page *page, const char *title, const ql_legend_entry *legend, size_t count,
                      ql_writer *description);
void ql_markup_figure_end(ql_page *page);
/* Ends the `d` of a path whose marks can be picked, and the path. `keys` has a word for each mark. */
void ql_markup_path_end(ql_page *page, ql_writer *keys);
/* The class that sets `color`. */
const char *ql_colour_class(ql_colour colour);

#endif
