/* What every chart has around its drawing. */
#include "page/markup.h"

const char *ql_colour_class(ql_colour colour) {
    static const char *const classes[QL_COLOUR_COUNT] = {"blue", "orange", "green", "purple",
                                                         "cyan", "yellow", "pink",  "red"};
    return colour < 0 ? "grey" : classes[colour % QL_COLOUR_COUNT];
}

void ql_markup_figure(ql_page *page, const char *title, const ql_legend_entry *legend, size_t count,
                      ql_writer *description) {
    enum { DESCRIPTION_LIMIT = 1500 };
    ql_markup_block(page, "<figure><figcaption>");
    ql_markup_text(page, title ? title : "", QL_LABEL_LIMIT);
    ql_markup(page, "</figcaption><div class=\"legend\">");
    for (size_t i = 0; count > 1 && i < count && i < QL_ROW_LIMIT; i++) {
        ql_markup(page, "<span><i class=\"%s\"></i>", ql_colour_class(legend[i].colour));
        ql_markup_text(page, legend[i].name, QL_LABEL_LIMIT);
        ql_markup(page, "</span>");
    }
    ql_markup(page, "%s</div>\n<div role=\"img\" aria-label=\"", count > QL_ROW_LIMIT ? "…" : "");
    page->html.failed |= description->failed;
    ql_markup_text(page, description->failed ? "" : ql_writer_text(description), DESCRIPTION_LIMIT);
    ql_markup(page, "\">");
    ql_writer_free(description);
}

void ql_markup_figure_end(ql_page *page) {
    ql_markup(page, "</div></figure>\n");
}

void ql_markup_path_end(ql_page *page, ql_writer *keys) {
    page->html.failed |= keys->failed;
    if (keys->size > 0 && !keys->failed)
        ql_markup(page, "\" data-trials=\"%s", ql_writer_text(keys));
    ql_markup(page, "\"/>\n");
    ql_writer_free(keys);
}
