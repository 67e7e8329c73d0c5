#include "layout_flags.h"

const struct poptOption ql_layout_flags[] = {
    QL_OPTION("header", QL_FLAG_HEADER, "yes|no", "whether the first row names the columns"),
    QL_OPTION("separator", QL_FLAG_SEPARATOR, "MARK",
              "comma, semicolon, tab, space, bar, or the mark itself"),
    QL_OPTION("decimal", QL_FLAG_DECIMAL, "point|comma", "the decimal mark"),
    QL_OPTION("charset", QL_FLAG_CHARSET, "NAME", "the encoding as iconv names it (default: UTF-8)"),
    QL_OPTION("skip", QL_FLAG_SKIP, "N", "how many lines stand above the table"),
    POPT_TABLEEND,
};
