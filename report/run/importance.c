/* The table of each parameter's importance. */
#include "run/sections.h"

enum { ROW_LIMIT = 20, OBJECTIVE_LIMIT = 6 };

/* With several objectives, `importance` has a map for each. */
static size_t list_maps(json_t *importance, json_t *maps[OBJECTIVE_LIMIT],
                        const char *names[OBJECTIVE_LIMIT]) {
    size_t count = 0;
    const char *name;
    json_t *member;
    json_object_foreach(importance, name, member) {
        if (json_is_object(member) && count < OBJECTIVE_LIMIT) {
            maps[count] = member;
            names[count++] = name;
        }
    }
    if (count > 0)
        return count;
    maps[0] = importance;
    names[0] = "Share";
    return 1;
}

double ql_report_share(const ql_report *report, const char *parameter) {
    json_t *maps[OBJECTIVE_LIMIT];
    const char *names[OBJECTIVE_LIMIT];
    double largest = NAN;
    for (size_t i = list_maps(json_object_get(report->result, "importance"), maps, names); i-- > 0;)
        largest = fmax(largest, ql_json_member_number(maps[i], parameter));
    return largest;
}

typedef struct {
    const char *name;
    double share;
} ranked;

/* Keeps the largest, and of equal ones the first. */
static void insert(ranked *rows, size_t *count, ranked row) {
    size_t at = *count < ROW_LIMIT ? (*count)++ : ROW_LIMIT;
    for (; at > 0 && row.share > rows[at - 1].share; at--)
        rows[at] = rows[at - 1];
    rows[at] = row;
}

void ql_report_importance(ql_report *report) {
    ql_page *page = &report->page;
    json_t *maps[OBJECTIVE_LIMIT];
    const char *headings[OBJECTIVE_LIMIT + 1] = {"Parameter"};
    size_t map_count = list_maps(json_object_get(report->result, "importance"), maps, headings + 1),
           count = 0;
    if (json_object_size(maps[0]) < 2)
        return;
    ranked rows[ROW_LIMIT + 1];
    for (void *at = json_object_iter(maps[0]); at; at = json_object_iter_next(maps[0], at))
        insert(rows, &count,
               (ranked){json_object_iter_key(at), ql_report_share(report, json_object_iter_key(at))});
    ql_page_heading(page, "What matters");
    ql_page_table(page, &"lllllll"[OBJECTIVE_LIMIT - map_count], headings);
    for (const ranked *row = rows; row < rows + count; row++) {
        ql_page_cell(page, "%s", row->name);
        for (size_t i = 0; i < map_count; i++)
            ql_page_share_cell(page, ql_json_member_number(maps[i], row->name));
    }
    if (count < json_object_size(maps[0]))
        ql_page_note(page, "These are the %zu most important of %zu parameters.", count,
                     json_object_size(maps[0]));
    ql_page_note(
        page, "A share is how much of the objective's variation over the whole of the ranges comes from that "
              "parameter, alone or with others. It is estimated from the trials, and takes no account of the "
              "constraints. A small one may still matter near the answer.");
}
