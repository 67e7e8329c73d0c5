#include "page/markup.h"

#include <quadlink/internal/files.h>

#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

enum { TEXT_LIMIT = 2000, CELL_LIMIT = 600, LISTING_LIMIT = 30000, NUMERIC_COLUMNS = 64 };

/* Control codes, and the marks that would reverse the text which follows them. */
static bool is_hidden(utf8proc_int32_t code) {
    if (code == '\n' || code == '\t' || code == '\r')
        return false;
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void ql_markup_text(ql_page *page, const char *text, size_t limit) {
    /* The limit is on what is written, so that it bounds the page whatever needs escaping. */
    size_t start = page->html.size;
    while (*text && page->html.size - start < limit && !page->html.failed) {
        utf8proc_int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (length < 0 || is_hidden(code))
            ql_markup(page, "\uFFFD");
        else if (strchr("<>&\"'", *text))
            ql_markup(page, "&#%d;", *text);
        else
            ql_put_raw(&page->html, text, (size_t)length);
        text += length < 0 ? 1 : length;
    }
    if (*text)
        ql_markup(page, "…");
}

QL_PRINTF(3, 0) static void put_formatted(ql_page *page, size_t limit, const char *format, va_list values) {
    char text[TEXT_LIMIT + 8]; /* a character cut short here lies past the limit */
    vsnprintf(text, sizeof text, format, values);
    ql_markup_text(page, text, limit);
}

/* Writes the enclosing function's `format` and what follows it as text, and then the markup `after`. */
#define PUT_ARGUMENTS(limit, after)                                                                          \
    do {                                                                                                     \
        va_list values;                                                                                      \
        va_start(values, format);                                                                            \
        put_formatted(page, limit, format, values);                                                          \
        va_end(values);                                                                                      \
        ql_markup(page, after);                                                                              \
    } while (0)

/* Ends the open table or list of facts first. */
static void open_block(ql_page *page, const char *markup) {
    ql_markup(page, "%s%s", page->closing ? page->closing : "", markup);
    page->closing = NULL;
}

void ql_page_begin(ql_page *page, const char *title) {
    *page = (ql_page){0};
    ql_markup(page, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" "
                    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<link rel=\"icon\" href=\"data:,\">\n<title>");
    ql_markup_text(page, title, QL_LABEL_LIMIT);
    ql_markup(page, "</title>\n<style>\n%s</style></head>\n<body><main>\n<h1>", ql_page_style);
    ql_markup_text(page, title, QL_LABEL_LIMIT);
    ql_markup(page, "</h1>\n");
}

ql_status ql_page_end(ql_page *page) {
    open_block(page, "<footer>Quadlink " QL_VERSION "</footer></main></body></html>\n");
    return ql_writer_status(&page->html);
}

ql_status ql_page_save(ql_page *page, const char *path) {
    ql_status status = ql_page_end(page);
    if (status == QL_OK)
        status = ql_file_replace(path, page->html.data, page->html.size);
    ql_page_discard(page);
    return status;
}

void ql_page_discard(ql_page *page) {
    ql_writer_free(&page->html);
}

void ql_page_heading(ql_page *page, const char *format, ...) {
    open_block(page, "<h2>");
    PUT_ARGUMENTS(QL_LABEL_LIMIT, "</h2>\n");
}

void ql_page_paragraph(ql_page *page, const char *format, ...) {
    open_block(page, "<p>");
    PUT_ARGUMENTS(TEXT_LIMIT, "</p>\n");
}

void ql_page_note(ql_page *page, const char *format, ...) {
    open_block(page, "<p class=\"note\">");
    PUT_ARGUMENTS(TEXT_LIMIT, "</p>\n");
}

void ql_page_banner(ql_page *page, ql_banner kind, const char *format, ...) {
    open_block(page, kind == QL_BANNER_FAILURE ? "<p class=\"banner red\">" : "<p class=\"banner orange\">");
    PUT_ARGUMENTS(TEXT_LIMIT, "</p>\n");
}

void ql_page_fact(ql_page *page, const char *label, const char *format, ...) {
    static const char closing[] = "</dl>\n";
    if (page->closing != closing)
        open_block(page, "<dl>");
    page->closing = closing;
    ql_markup(page, "<div><dt>");
    ql_markup_text(page, label, QL_LABEL_LIMIT);
    ql_markup(page, "</dt><dd>");
    PUT_ARGUMENTS(QL_LABEL_LIMIT, "</dd></div>");
}

void ql_page_listing(ql_page *page, const char *summary, const char *text) {
    open_block(page, "<details><summary>");
    ql_markup_text(page, summary, QL_LABEL_LIMIT);
    ql_markup(page, "</summary><pre>\n");
    ql_markup_text(page, text, LISTING_LIMIT);
    ql_markup(page, "</pre></details>\n");
}

static const char *class_of_column(const ql_page *page, size_t column) {
    return column < NUMERIC_COLUMNS && page->numeric >> column & 1 ? " class=\"r\"" : "";
}

void ql_page_table(ql_page *page, const char *alignment, const char *const *headings) {
    open_block(page, "<div class=\"table\" tabindex=\"0\"><table><tr>");
    page->closing = "</table></div>\n";
    page->columns = strlen(alignment);
    page->cells = page->numeric = 0;
    for (size_t i = 0; i < page->columns; i++) {
        if (i < NUMERIC_COLUMNS && alignment[i] == 'r')
            page->numeric |= UINT64_C(1) << i;
        ql_markup(page, "<th%s>", class_of_column(page, i));
        ql_markup_text(page, headings[i], QL_LABEL_LIMIT);
        ql_markup(page, "</th>");
    }
}

void ql_page_cell(ql_page *page, const char *format, ...) {
    size_t column = page->cells++ % page->columns;
    ql_markup(page, "%s<td%s>", column == 0 ? "\n<tr>" : "", class_of_column(page, column));
    PUT_ARGUMENTS(CELL_LIMIT, "</td>");
}

const char *ql_colour_class(ql_colour colour) {
    static const char *const classes[QL_COLOUR_COUNT] = {"blue", "orange", "green", "purple",
                                                         "cyan", "yellow", "pink",  "red"};
    return colour < 0 ? "grey" : classes[colour % QL_COLOUR_COUNT];
}

void ql_markup_figure(ql_page *page, const char *title, const ql_legend_entry *legend, size_t count) {
    open_block(page, "<figure><figcaption>");
    ql_markup_text(page, title ? title : "", QL_LABEL_LIMIT);
    ql_markup(page, "</figcaption><div class=\"legend\">");
    for (size_t i = 0; count > 1 && i < count && i < QL_ROW_LIMIT; i++) {
        ql_markup(page, "<span><i class=\"%s\"></i>", ql_colour_class(legend[i].colour));
        ql_markup_text(page, legend[i].name, QL_LABEL_LIMIT);
        ql_markup(page, "</span>");
    }
    ql_markup(page, "%s</div>\n", count > QL_ROW_LIMIT ? "…" : "");
}
