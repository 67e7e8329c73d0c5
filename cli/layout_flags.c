#include "layout_flags.h"

#include "command.h"

const struct poptOption ql_layout_flags[] = {
    QL_OPTION("header", QL_FLAG_HEADER, "yes|no", "whether the first row names the columns"),
    QL_OPTION("separator", QL_FLAG_SEPARATOR, "MARK",
              "comma, semicolon, tab, space, bar, or the mark itself"),
    QL_OPTION("decimal", QL_FLAG_DECIMAL, "point|comma", "the decimal mark"),
    QL_OPTION("dates", QL_FLAG_DATES, "ORDER", "day-first, month-first or year-first"),
    QL_OPTION("charset", QL_FLAG_CHARSET, "NAME", "the encoding as iconv names it (default: UTF-8)"),
    QL_OPTION("skip", QL_FLAG_SKIP, "N", "how many lines stand above the table"),
    POPT_TABLEEND,
};

ql_status ql_read_layout_flags(const ql_arguments *arguments, ql_yaml **map, ql_table_keys *keys) {
    static const ql_setting settings[] = {QL_TABLE_SETTINGS(0), {0}};
    QL_TRY(ql_yaml_parse(arguments->command->name, "", 0, map));
    for (const struct poptOption *option = ql_layout_flags; option->longName; option++) {
        const char *value = ql_flag_value(arguments, (ql_flag)option->val);
        if (value)
            QL_TRY(ql_yaml_put_text(*map, option->longName, value));
    }
    return ql_settings_read(settings, *map, keys);
}
