/* A web page in one file, which fetches nothing and reads without its scripts. It is written from top to
 * bottom, and each call ends the table or the list of facts before it.
 *
 * Every text given to this folder is plain text, and is escaped here: callers never write markup. Failure is
 * sticky, and ql_page_save reports it. */
#ifndef QUADLINK_INTERNAL_PAGE_H
#define QUADLINK_INTERNAL_PAGE_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

typedef struct {
    ql_writer html;
    const char *closing;    /* the markup that ends the open table or list of facts, or NULL */
    size_t columns, cells;  /* of the open table */
    uint64_t numeric;       /* a bit for each of its first 64 columns that is aligned right */
    bool follows, explores; /* it needs those scripts */
} ql_page;

typedef enum { QL_BANNER_NOTICE, QL_BANNER_FAILURE } ql_banner;

void ql_page_begin(ql_page *page, const char *title);
/* For a page whose file will be replaced within about `pause_s`, or with 0 for the last version of one. A
 * browser that has it open shows each new version. */
void ql_page_begin_live(ql_page *page, const char *title, double pause_s);
/* Replaces the file atomically, and frees the page whether or not that succeeds. */
ql_status ql_page_save(ql_page *page, const char *path);
/* In place of that: completes `html`, as a text that lasts until the page is discarded. */
ql_status ql_page_end(ql_page *page);
void ql_page_discard(ql_page *page);
/* Whether a file is a page that was made here. */
bool ql_is_our_page(const char *path);

void ql_page_heading(ql_page *page, const char *format, ...) QL_PRINTF(2, 3);
void ql_page_paragraph(ql_page *page, const char *format, ...) QL_PRINTF(2, 3);
/* Small print. */
void ql_page_note(ql_page *page, const char *format, ...) QL_PRINTF(2, 3);
/* What no reader may miss. */
void ql_page_banner(ql_page *page, ql_banner kind, const char *format, ...) QL_PRINTF(3, 4);
/* A headline figure. Those that follow each other share a row. */
void ql_page_fact(ql_page *page, const char *label, const char *format, ...) QL_PRINTF(3, 4);
/* Lines in a fixed-width font, folded away under `summary`. */
void ql_page_listing(ql_page *page, const char *summary, const char *text);

/* Begins a table. `alignment` has an 'l' or an 'r' for each heading. Cells fill it row by row. */
void ql_page_table(ql_page *page, const char *alignment, const char *const *headings);
void ql_page_cell(ql_page *page, const char *format, ...) QL_PRINTF(2, 3);
/* A cell with a bar and a percentage, for a share from 0 to 1. */
void ql_page_share_cell(ql_page *page, double share);

/* What lies between these two is shown only where scripts are off. */
void ql_page_begin_plain(ql_page *page);
void ql_page_end_plain(ql_page *page);

/* Places the explorer of trials, of which a page has at most one. Its data follows as JSON in the form that
 * assets/trials.js describes. ql_page_data takes only punctuation, numbers and our own words, and
 * ql_page_data_text makes a string of any text, which past `limit` bytes ends in an ellipsis. */
void ql_page_begin_explorer(ql_page *page);
#define ql_page_data(page, ...) ql_put_format(&(page)->html, __VA_ARGS__)
void ql_page_data_text(ql_page *page, const char *text, size_t limit);
/* NAN and infinities become null. */
void ql_page_data_number(ql_page *page, double value, int digits);
void ql_page_end_explorer(ql_page *page);

#endif
