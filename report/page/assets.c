#include "page/assets.h"

#define BYTES_OF(path) ".incbin \"" path "\"\n"
#define ASSET(name) BYTES_OF(QL_ASSETS "/" name)
#define TEXT(symbol, bytes)                                                                                  \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" bytes            \
            ".byte 0\n.popsection")

TEXT(ql_page_style, ASSET("style.css"));
TEXT(ql_follow_script, ASSET("follow.js"));
/* They share one scope, and the last starts the others. */
TEXT(ql_explorer_script, ASSET("trials.js") ASSET("filter.js") ASSET("details.js") ASSET("picking.js")
                             ASSET("table.js") ASSET("charts.js") ASSET("explorer.js"));
#ifdef QL_CHART_JS
TEXT(ql_chart_library, BYTES_OF(QL_CHART_JS));
#else
TEXT(ql_chart_library, "");
#endif
