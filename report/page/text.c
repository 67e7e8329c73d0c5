/* Users' text, made safe for markup and for the data of scripts. */
#include "page/markup.h"

#include <quadlink/internal/numeral.h>

#include <math.h>
#include <utf8proc.h>

/* Control codes, and the marks that would reverse the text which follows them. */
static bool is_hidden(utf8proc_int32_t code) {
    if (code == '\n' || code == '\t' || code == '\r')
        return false;
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The limit is on what is written, so that it bounds the page whatever needs escaping. */
static void put_escaped(ql_page *page, const char *text, size_t limit, bool as_json) {
    const char *special = as_json ? "<>&\"\\\n\r\t" : "<>&\"'";
    size_t start = page->html.size;
    while (*text && page->html.size - start < limit && !page->html.failed) {
        utf8proc_int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (length < 0 || is_hidden(code))
            ql_markup(page, "\uFFFD");
        else if (strchr(special, *text))
            ql_markup(page, as_json ? "\\u%04x" : "&#%d;", *text);
        else
            ql_put_raw(&page->html, text, (size_t)length);
        text += length < 0 ? 1 : length;
    }
    if (*text)
        ql_markup(page, "…");
}

void ql_markup_text(ql_page *page, const char *text, size_t limit) {
    put_escaped(page, text, limit, false);
}

/* Most of the data is numbers, which need no second look. */
void ql_page_data_text(ql_page *page, const char *text, size_t limit) {
    size_t plain = 0;
    while (text[plain] && plain < limit && text[plain] >= ' ' && text[plain] <= 'z' && text[plain] != '"' &&
           text[plain] != '&' && text[plain] != '<' && text[plain] != '>' && text[plain] != '\\')
        plain++;
    ql_put_u8(&page->html, '"');
    ql_put_raw(&page->html, text, plain);
    put_escaped(page, text + plain, limit - plain, true);
    ql_put_chars(&page->html, "\"");
}

void ql_page_data_number(ql_page *page, double value, int digits) {
    ql_put_chars(&page->html, isfinite(value) ? ql_number_format(value, digits).text : "null");
}
