/* From runs' results to each row's figures, and to what a reader of them must be warned of. */
#include "ratio/steps.h"
#include <quadlink/internal/json.h>

#include <math.h>

/* Below this, waking a thread is a visible part of a real run. */
#define SHORTEST_TRUSTED_S 0.02

/* Node 0's computing beyond what its evaluations cost on the other nodes. */
static double master_time(const ql_sweep_sample *sample, const json_t *master) {
    double own_s = ql_json_member_number(master, "compute_s"),
           own = ql_json_member_number(master, "evaluations");
    if (own >= sample->evaluations)
        return 0;
    return fmax(0, own_s - own * (sample->compute_s - own_s) / (sample->evaluations - own));
}

void ql_sweep_add_sample(const ql_sweep *sweep, ql_sweep_row *row, const ql_result *result,
                         const ql_yaml *topology) {
    const json_t *document = ql_result_document(result), *nodes = json_object_get(document, "nodes");
    ql_sweep_sample sample = {.seconds = ql_json_member_number(document, "seconds"),
                              .ratio = row->nodes > 1 ? ql_result_number(result, "ratio") : NAN,
                              .evaluations = ql_json_member_number(document, "evaluations"),
                              .hosts_lost = (int)ql_json_member_number(document, "hosts_lost")};
    sample.work = fmax(1, sample.evaluations + ql_json_member_number(document, "gradient_passes"));
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        double communicate_s = ql_json_member_number(node, "communicate_s");
        sample.compute_s += ql_json_member_number(node, "compute_s");
        sample.communicate_s += communicate_s;
        sample.idle_s += ql_json_member_number(node, "idle_s");
        sample.bytes += ql_json_member_number(node, "bytes_sent");
        sample.unused_nodes += ql_json_member_number(node, "compute_s") == 0;
        sample.nodes_here += ql_sweep_host_is_here(&sweep->request->placement, topology,
                                                   (int)ql_json_member_number(node, "host"));
        if (communicate_s > sample.busiest_links_s) {
            sample.busiest_links_s = communicate_s;
            sample.busiest_node = (int)ql_json_member_number(node, "id");
        }
    }
    sample.master_s = master_time(&sample, json_array_get(nodes, 0));

    int at = row->repeats++;
    for (; at > 0 && row->samples[at - 1].seconds > sample.seconds; at--)
        row->samples[at] = row->samples[at - 1];
    row->samples[at] = sample;
}

typedef struct {
    const ql_sweep_row *crowded; /* the first */
    bool unequal, brief, hosts_lost;
} warnings;

/* A row is one whole run, the middle one by time, so that its figures agree with each other. */
static void derive_row(const ql_sweep *sweep, const ql_sweep_curve *curve, ql_sweep_row *row,
                       warnings *found) {
    const ql_sweep_sample *own = &row->median, *one = &curve->rows[0].median;
    row->median = row->samples[(row->repeats - 1) / 2];
    row->speedup = own->seconds > 0 ? one->seconds / own->seconds * (own->work / one->work) : NAN;
    row->efficiency = row->speedup / row->nodes;
    row->crowded = !sweep->machine && own->nodes_here > curve->seats;
    if (row->crowded && !found->crowded)
        found->crowded = row;
    found->unequal |= own->work != one->work;
    found->brief |= !sweep->machine && own->seconds < SHORTEST_TRUSTED_S;
    for (int i = 0; i < row->repeats; i++)
        found->hosts_lost |= row->samples[i].hosts_lost > 0;
}

ql_status ql_sweep_derive(ql_sweep *sweep) {
    warnings found = {0};
    size_t runs = 0;
    for (size_t i = 0; i < sweep->row_count && sweep->rows[i].repeats > 0; i++) {
        ql_sweep_curve *curve = &sweep->curves[sweep->rows[i].curve];
        derive_row(sweep, curve, &curve->rows[curve->measured++], &found);
        runs += (size_t)sweep->rows[i].repeats;
    }
    ql_writer notes = {0};
    if (strcmp(sweep->status, "finished") != 0)
        ql_put_format(&notes, "The sweep %s after %zu of %zu runs; these are the rows that were done.\n",
                      strcmp(sweep->status, "failed") == 0 ? "failed" : "was interrupted", runs,
                      sweep->row_count * (size_t)sweep->repeats);
    if (found.crowded)
        ql_put_format(
            &notes,
            "Rows marked * have more nodes than cores: this machine runs %d at a time, and the rest take "
            "turns. To see what more machines would bring, simulate them with --machine gigabit.\n",
            sweep->curves[found.crowded->curve].seats);
    if (found.unequal)
        ql_put_format(&notes, "This job's number of evaluations depends on its nodes, so speed-up compares "
                              "evaluations a second. It says nothing of how well they search.\n");
    if (found.hosts_lost)
        ql_put_format(&notes, "A host was lost during the sweep, which lengthens the row that it was in.\n");
    if (found.brief)
        ql_put_format(&notes,
                      "Some runs took under %.0f ms, which is too brief to time well; raise --generations.\n",
                      SHORTEST_TRUSTED_S * 1000);
    return ql_writer_take_text(&notes, &sweep->notes);
}
