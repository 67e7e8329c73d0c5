#include "show/importance.h"

#include "show/terminal.h"

#include <jansson.h>

enum { MOST_NAMED = 5, MOST_OBJECTIVES = 5 };

/* It takes those that it names out of the map. `objective` may be NULL. */
static void print_shares(json_t *shares, const char *objective) {
    if (json_object_size(shares) < 2)
        return;
    ql_print(stdout, "Importance%s%s:", objective ? " for " : "", objective ? objective : "");
    for (size_t named = 0; named < MOST_NAMED; named++) {
        const char *name, *first = NULL;
        json_t *share;
        double largest = 0.005; /* less would show as 0% */
        json_object_foreach(shares, name, share) {
            if (json_number_value(share) > largest) {
                largest = json_number_value(share);
                first = name;
            }
        }
        if (!first)
            break;
        ql_print(stdout, "%s %s %.0f%%", named ? "," : "", first, 100 * largest);
        json_object_del(shares, first);
    }
    putchar('\n');
}

void ql_print_importance(const ql_result *result) {
    if (ql_result_count(result, "importance") == 0)
        return;
    json_t *document = json_loads(ql_result_json(result), 0, NULL), *shares;
    json_t *importance = json_object_get(document, "importance");
    const char *objective;
    size_t lines = 0;
    json_object_foreach(importance, objective, shares) {
        if (json_is_object(shares) && lines++ < MOST_OBJECTIVES)
            print_shares(shares, objective);
    }
    if (lines == 0)
        print_shares(importance, NULL);
    json_decref(document);
}
