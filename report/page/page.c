#include "page/assets.h"
#include "page/markup.h"

#include <quadlink/internal/files.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum { TEXT_LIMIT = 2000, CELL_LIMIT = 600, LISTING_LIMIT = 30000, NUMERIC_COLUMNS = 64 };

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

void ql_markup_block(ql_page *page, const char *markup) {
    ql_markup(page, "%s%s", page->closing ? page->closing : "", markup);
    page->closing = NULL;
}

#define OPENING                                                                                              \
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n<meta name=\"generator\" "           \
    "content=\"Quadlink\">\n"

/* The only frame is the page itself, which is how a file can read its next version. */
static void begin(ql_page *page, const char *title, double pause_s) {
    *page = (ql_page){0};
    bool live = pause_s > 0;
    ql_markup(page,
              OPENING "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                      "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:%s\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                      "<link rel=\"icon\" href=\"data:,\">\n<title>",
              live ? "; frame-src 'self' file:" : "");
    ql_markup_text(page, title, QL_LABEL_LIMIT);
    ql_markup(page, "</title>\n");
    if (live)
        ql_markup(page, "<noscript><meta http-equiv=\"refresh\" content=\"15\"></noscript>\n");
    ql_markup(page, "<style>\n%s</style></head>\n<body><main", ql_page_style);
    if (live)
        ql_markup(page, " data-due=\"%lld\"", (long long)time(NULL) + (long long)ceil(pause_s));
    ql_markup(page, ">\n<h1>");
    ql_markup_text(page, title, QL_LABEL_LIMIT);
    ql_markup(page, "</h1>\n");
}

void ql_page_begin(ql_page *page, const char *title) {
    begin(page, title, 0);
}

void ql_page_begin_live(ql_page *page, const char *title, double pause_s) {
    begin(page, title, pause_s);
    page->follows = true;
}

bool ql_is_our_page(const char *path) {
    char start[sizeof OPENING - 1];
    FILE *file = fopen(path, "rbe");
    bool is_ours =
        file && fread(start, sizeof start, 1, file) == 1 && memcmp(start, OPENING, sizeof start) == 0;
    if (file)
        fclose(file);
    return is_ours;
}

static void put_script(ql_page *page, const char *script) {
    ql_markup(page, "<script>\n");
    ql_put_chars(&page->html, script);
    ql_markup(page, "\n</script>\n");
}

ql_status ql_page_end(ql_page *page) {
    ql_markup_block(page, "<footer>Quadlink " QL_VERSION "</footer></main>\n");
    if (page->follows)
        put_script(page, ql_follow_script);
    if (page->explores) {
        put_script(page, ql_chart_library);
        put_script(page, ql_explorer_script);
    }
    ql_markup(page, "</body></html>\n");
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
    ql_markup_block(page, "<h2>");
    PUT_ARGUMENTS(QL_LABEL_LIMIT, "</h2>\n");
}

void ql_page_paragraph(ql_page *page, const char *format, ...) {
    ql_markup_block(page, "<p>");
    PUT_ARGUMENTS(TEXT_LIMIT, "</p>\n");
}

void ql_page_note(ql_page *page, const char *format, ...) {
    ql_markup_block(page, "<p class=\"note\">");
    PUT_ARGUMENTS(TEXT_LIMIT, "</p>\n");
}

void ql_page_banner(ql_page *page, ql_banner kind, const char *format, ...) {
    ql_markup_block(page,
                    kind == QL_BANNER_FAILURE ? "<p class=\"banner red\">" : "<p class=\"banner orange\">");
    PUT_ARGUMENTS(TEXT_LIMIT, "</p>\n");
}

void ql_page_fact(ql_page *page, const char *label, const char *format, ...) {
    static const char closing[] = "</dl>\n";
    if (page->closing != closing)
        ql_markup_block(page, "<dl>");
    page->closing = closing;
    ql_markup(page, "<div><dt>");
    ql_markup_text(page, label, QL_LABEL_LIMIT);
    ql_markup(page, "</dt><dd>");
    PUT_ARGUMENTS(QL_LABEL_LIMIT, "</dd></div>");
}

void ql_page_listing(ql_page *page, const char *summary, const char *text) {
    ql_markup_block(page, "<details><summary>");
    ql_markup_text(page, summary, QL_LABEL_LIMIT);
    ql_markup(page, "</summary><pre>\n");
    ql_markup_text(page, text, LISTING_LIMIT);
    ql_markup(page, "</pre></details>\n");
}

void ql_page_begin_plain(ql_page *page) {
    ql_markup_block(page, "<noscript>");
}

void ql_page_end_plain(ql_page *page) {
    ql_markup_block(page, "</noscript>\n");
}

void ql_page_begin_explorer(ql_page *page) {
    page->explores = true;
    ql_markup_block(page,
                    "<section id=\"explorer\"></section>\n<script type=\"application/json\" id=\"trials\">");
}

void ql_page_end_explorer(ql_page *page) {
    ql_markup(page, "</script>\n");
}

static const char *class_of_cell(const ql_page *page, size_t column, const char *text) {
    enum { LONGEST_WORD = 24 };
    for (const char *word = text; *word; word += strcspn(word, " "), word += *word == ' ')
        if (strcspn(word, " ") > LONGEST_WORD)
            return " class=\"long\"";
    return column < NUMERIC_COLUMNS && page->numeric >> column & 1 ? " class=\"r\"" : "";
}

void ql_page_table(ql_page *page, const char *alignment, const char *const *headings) {
    ql_markup_block(page, "<div class=\"table\" tabindex=\"0\"><table><tr>");
    page->closing = "</table></div>\n";
    page->columns = strlen(alignment);
    page->cells = page->numeric = 0;
    for (size_t i = 0; i < page->columns; i++) {
        if (i < NUMERIC_COLUMNS && alignment[i] == 'r')
            page->numeric |= UINT64_C(1) << i;
        ql_markup(page, "<th%s>", class_of_cell(page, i, headings[i]));
        ql_markup_text(page, headings[i], QL_LABEL_LIMIT);
        ql_markup(page, "</th>");
    }
}

static size_t next_column(ql_page *page) {
    size_t column = page->cells++ % page->columns;
    if (column == 0)
        ql_markup(page, "\n<tr>");
    return column;
}

void ql_page_cell(ql_page *page, const char *format, ...) {
    char text[CELL_LIMIT + 8];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    size_t column = next_column(page);
    ql_markup(page, "<td%s>", class_of_cell(page, column, text));
    ql_markup_text(page, text, CELL_LIMIT);
    ql_markup(page, "</td>");
}

void ql_page_share_cell(ql_page *page, double share) {
    int bars = page->columns > 2 ? (int)page->columns - 1 : 1,
        percent = (int)lround(100 * fmin(fmax(share, 0), 1));
    next_column(page);
    ql_markup(page, "<td class=\"share\"><i style=\"width:min(%dpx,%dvw/3)\"></i>%d%%</td>",
              3 * percent / bars, percent / bars, percent);
}
