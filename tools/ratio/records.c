/* A sweep for programs and spreadsheets: ratio.json and ratio.csv, which have the same figures. */
#include "ratio/steps.h"
#include <quadlink/internal/json.h>

#include <quadlink/internal/csv.h>
#include <quadlink/internal/files.h>

enum { SWEEP_FORMAT = 1, FIGURE_COUNT = 15 };

typedef struct {
    struct {
        const char *name;
        double value;
        bool whole;
    } at[FIGURE_COUNT];
} figures;

static figures figures_of(const ql_sweep *sweep, const ql_sweep_row *row) {
    const ql_sweep_sample *run = &row->median;
    return (figures){{
        {"nodes", row->nodes, true},
        {"seconds", run->seconds, false},
        {"compute_s", run->compute_s, false},
        {"communicate_s", run->communicate_s, false},
        {"idle_s", run->idle_s, false},
        {"ratio", run->ratio, false},
        {"speedup", row->speedup, false},
        {"efficiency", row->efficiency, false},
        {"one_node_s", sweep->curves[row->curve].rows[0].median.seconds, false},
        {"fastest_s", row->samples[0].seconds, false},
        {"slowest_s", row->samples[row->repeats - 1].seconds, false},
        {"repeats", row->repeats, true},
        {"evaluations", run->evaluations, true},
        {"bytes", run->bytes, true},
        {"hosts", sweep->machine ? row->nodes : row->hosts, true},
    }};
}

/* ---- JSON ---- */

/* A name from the command line need not be UTF-8. */
static json_t *text_of(const char *text) {
    json_t *value = text ? json_string(text) : NULL;
    return value ? value : json_null();
}

static json_t *value_of(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : text_of(text);
}

/* What a curve's rows have in common. `value` is that of the first key. */
static json_t *setting_of(const ql_sweep *sweep, const ql_sweep_curve *curve, size_t without) {
    const ql_sweep_request *request = sweep->request;
    json_t *values = json_object();
    int failed = 0;
    for (size_t key = 0; key < request->key_count; key++)
        if (key != without)
            failed |= json_object_set_new(values, request->keys[key].key,
                                          value_of(ql_sweep_value(sweep, curve, key)));
    return json_pack("{so ss}", "values", ql_json_checked(values, failed), "shape", curve->shape);
}

static json_t *row_of(const ql_sweep *sweep, const ql_sweep_row *row) {
    const ql_sweep_curve *curve = &sweep->curves[row->curve];
    json_t *object =
        json_pack("{si so}", "nodes", row->nodes, "value",
                  sweep->request->key_count ? value_of(ql_sweep_value(sweep, curve, 0)) : json_null());
    figures all = figures_of(sweep, row);
    int failed = 0;
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        failed |= json_object_set_new(object, all.at[i].name,
                                      all.at[i].whole ? json_integer((json_int_t)all.at[i].value)
                                                      : ql_json_number(all.at[i].value));
    failed |= json_object_update_new(object, setting_of(sweep, curve, SIZE_MAX));
    failed |= json_object_update_new(
        object, json_pack("{ss sb}", "topology", row->topology, "more_nodes_than_cores", row->crowded));
    return ql_json_checked(object, failed);
}

static json_t *fit_of(const ql_sweep *sweep, const ql_sweep_fit *fit) {
    json_t *object =
        json_pack("{ss si so so so si}", "key", sweep->request->keys[fit->key].key, "nodes", fit->row->nodes,
                  "exponent", ql_json_number(fit->exponent), "error", ql_json_number(fit->error),
                  "coefficient", ql_json_number(fit->coefficient), "points", (int)fit->points);
    return ql_json_merge(object, setting_of(sweep, &sweep->curves[fit->row->curve], fit->key));
}

static json_t *verdict_of(const ql_sweep *sweep, const ql_sweep_curve *curve) {
    json_t *object = json_pack("{si ss ss}", "recommended_nodes", curve->recommended, "bottleneck",
                               curve->bottleneck, "advice", curve->advice);
    return ql_json_merge(object, setting_of(sweep, curve, SIZE_MAX));
}

ql_status ql_sweep_write_json(ql_sweep *sweep) {
    json_t *rows = json_array(), *fits = json_array(), *verdicts = json_array(), *notes = json_array();
    int failed = 0;
    for (size_t i = 0; i < sweep->row_count; i++)
        if (ql_sweep_shows(&sweep->rows[i]))
            failed |= json_array_append_new(rows, row_of(sweep, &sweep->rows[i]));
    for (size_t i = 0; i < sweep->fit_count; i++)
        failed |= json_array_append_new(fits, fit_of(sweep, &sweep->fits[i]));
    for (size_t i = 0; i < sweep->curve_count; i++)
        if (sweep->curves[i].recommended)
            failed |= json_array_append_new(verdicts, verdict_of(sweep, &sweep->curves[i]));
    for (const char *line = sweep->notes; *line; line = strchr(line, '\n') + 1)
        failed |= json_array_append_new(notes, json_stringn(line, strcspn(line, "\n")));
    json_t *document = json_pack(
        "{si ss sb so sI so so so so so}", "format", SWEEP_FORMAT, "status", sweep->status, "simulated",
        sweep->machine != NULL, "machine", text_of(sweep->machine), "seed", (json_int_t)sweep->seed, "method",
        text_of(sweep->method), "rows", rows, "fits", fits, "verdicts", verdicts, "notes", notes);
    ql_status status = failed ? ql_out_of_memory() : ql_json_file_text(document, 0, &sweep->json);
    json_decref(document);
    return status;
}

/* ---- CSV ---- */

static void put_line(const ql_sweep *sweep, const ql_sweep_row *row, bool header, ql_writer *out) {
    for (size_t key = 0; key < sweep->request->key_count; key++) {
        ql_csv_put_text(out, header ? sweep->request->keys[key].key
                                    : ql_sweep_value(sweep, &sweep->curves[row->curve], key));
        ql_put_u8(out, ',');
    }
    figures all = figures_of(sweep, row);
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (header)
            ql_put_format(out, "%s", all.at[i].name);
        else if (all.at[i].whole)
            ql_put_format(out, "%.0f", all.at[i].value);
        else
            ql_csv_put_number(out, all.at[i].value, 0);
        ql_put_u8(out, ',');
    }
    ql_put_format(out, "%s,%s\n", header ? "topology" : row->topology,
                  header           ? "simulated"
                  : sweep->machine ? "true"
                                   : "false");
}

ql_status ql_sweep_save_csv(const ql_sweep *sweep, const char *path) {
    ql_writer text = {0};
    put_line(sweep, sweep->rows, true, &text);
    for (size_t i = 0; i < sweep->row_count; i++)
        if (ql_sweep_shows(&sweep->rows[i]))
            put_line(sweep, &sweep->rows[i], false, &text);
    ql_status status = text.failed ? ql_out_of_memory() : ql_file_replace(path, text.data, text.size);
    ql_writer_free(&text);
    return status;
}
