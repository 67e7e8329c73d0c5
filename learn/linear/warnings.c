/* What least squares found out about the columns, in the table's own names. */
#include "dataset/schema.h"
#include "linear/solution.h"

#include <quadlink/internal/exact.h>

static void put_input(ql_writer *out, const ql_schema *schema, size_t input) {
    size_t i = 0;
    for (; i + 1 < schema->input_fields && input >= ql_schema_field_units(&schema->fields[i]); i++)
        input -= ql_schema_field_units(&schema->fields[i]);
    ql_put_format(out, "\"%s", ql_label(&schema->names, i));
    ql_schema_put_unit_name(&schema->fields[i], input, out);
    ql_put_format(out, "\"");
}

static void put_partners(ql_writer *out, const ql_schema *schema, const ql_dependence *found) {
    size_t count = found->partner_count;
    if (count == 0)
        ql_put_format(out, "the columns before it");
    for (size_t i = 0; i < count && i < QL_PARTNERS_LISTED; i++) {
        ql_put_format(out, "%s", i == 0 ? "" : i + 1 == count ? " and " : ", ");
        put_input(out, schema, found->partners[i]);
    }
    if (count > QL_PARTNERS_LISTED)
        ql_put_format(out, " and %zu more", count - QL_PARTNERS_LISTED);
}

static json_t *explain(const ql_schema *schema, const ql_dependence *found) {
    ql_writer text = {0};
    put_input(&text, schema, found->input);
    ql_put_format(&text, " is %scollinear with ", found->nearly ? "nearly " : "");
    put_partners(&text, schema, found);
    ql_put_format(&text, "%s",
                  found->nearly ? ", so a small change in the table can move their coefficients far. "
                                  "If it only repeats what they say, list it under ignore (--ignore)."
                                : ", so it adds nothing and its coefficient is 0. The fit is unharmed, "
                                  "but the table cannot tell their effects apart.");
    json_t *sentence = text.failed ? NULL : json_string(ql_writer_text(&text));
    ql_writer_free(&text);
    return sentence;
}

json_t *ql_exact_warnings(const ql_problem *problem, const void *genome) {
    const ql_dataset *dataset = ql_training_dataset(problem);
    const ql_linear_findings *findings = &((const ql_solution *)genome)->findings;
    size_t count = findings->dependence_count;
    json_t *list = json_array();
    int failed = 0;
    if (findings->too_few_rows)
        failed |= json_array_append_new(
            list,
            json_sprintf("%zu training rows cannot settle %zu coefficients, so the columns are collinear. "
                         "Of all the best fits, this has the smallest standardised coefficients. Only "
                         "held-out rows (--test) can say how good it is.",
                         dataset->train.rows, findings->unknowns));
    for (size_t i = 0; i < count && i < QL_DEPENDENCES_LISTED; i++)
        failed |= json_array_append_new(list, explain(dataset->schema, &findings->dependences[i]));
    if (count > QL_DEPENDENCES_LISTED)
        failed |= json_array_append_new(
            list, json_sprintf("In all, %zu columns are collinear with earlier ones, or nearly so.", count));
    if (!failed)
        return list;
    json_decref(list);
    return NULL;
}
