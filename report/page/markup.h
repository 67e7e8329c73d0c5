/* What the files of this folder share. */
#ifndef REPORT_PAGE_MARKUP_H
#define REPORT_PAGE_MARKUP_H

#include <quadlink/internal/chart.h>

extern const char ql_page_style[];

/* Appends markup as it is. No text of a user's may go through this. */
#define ql_markup(page, ...) ql_put_format(&(page)->html, __VA_ARGS__)
/* Appends text, safe in an element or a quoted attribute. Past `limit` bytes it ends in an ellipsis. */
void ql_markup_text(ql_page *page, const char *text, size_t limit);
enum { QL_LABEL_LIMIT = 200 };

/* Opens a figure, with a legend if there are two names or more. */
void ql_markup_figure(ql_page *page, const char *title, const ql_legend_entry *legend, size_t count);
/* The class that sets `color`. */
const char *ql_colour_class(ql_colour colour);

#endif
