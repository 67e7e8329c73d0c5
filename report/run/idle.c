/* Why nodes were idle. A limit is named only if the nodes' times show that the run came up against it. */
#include <quadlink/internal/reasons.h>

#include <quadlink/internal/units.h>

#include <math.h>

#define NOTABLE_IDLE 0.25 /* of the nodes' time */
#define NOTABLE_OUTAGE 0.1
#define SETS_PACE 0.5 /* one node's share of the run in work that no other can take */
#define REACHED 0.7   /* of a limit, by the mean number of nodes at work */
#define UNEVEN 1.5    /* the longest over the mean */
#define BRIEF_ROUND_S 2e-3

typedef struct {
    const json_t *result, *limits;
    double span_s;                       /* for which node 0 took part */
    double working_s;                    /* the same, less any outage */
    double nodes, root_nodes, part_time; /* counts; the last took part for under three quarters of the run */
    double evaluations, computing_s, communication_s, idle_s, root_busy_s; /* sums */
    double most_computing_s, most_communication_s;                         /* of one node */
} usage;

static double number(const json_t *object, const char *name) {
    double value = ql_json_member_number(object, name);
    return value > 0 ? value : 0;
}

static double time_of(const json_t *node) {
    return number(node, "compute_s") + number(node, "communicate_s") + number(node, "idle_s");
}

static usage usage_of(const json_t *result) {
    const json_t *nodes = json_object_get(result, "nodes"), *first = json_array_get(nodes, 0);
    usage run = {.result = result, .limits = json_object_get(first, "limits"), .span_s = time_of(first)};
    run.working_s = run.span_s - number(run.limits, "outage_s");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        double computing_s = number(node, "compute_s"), communication_s = number(node, "communicate_s");
        run.evaluations += number(node, "evaluations");
        run.computing_s += computing_s;
        run.communication_s += communication_s;
        run.idle_s += number(node, "idle_s");
        if (json_object_get(node, "merged_hosts"))
            continue;
        run.nodes++;
        run.part_time += time_of(node) < 0.75 * run.span_s;
        run.root_nodes += number(node, "host") == 0;
        run.root_busy_s += number(node, "host") == 0 ? computing_s + communication_s : 0;
        run.most_computing_s = fmax(run.most_computing_s, computing_s);
        run.most_communication_s = fmax(run.most_communication_s, communication_s);
    }
    return run;
}

static double percent(double part, double whole) {
    return fmin(100, 100 * part / whole);
}

static double whole_s(const usage *run) {
    return run->computing_s + run->communication_s + run->idle_s;
}

static double evaluation_s(const usage *run) {
    return fmax(0, run->computing_s - number(run->limits, "steering_s")) / fmax(1, run->evaluations);
}

/* ---- Causes. Each says whether it applies, and if so writes a line. ---- */

static bool blame_node_0(const usage *run, ql_writer *out) {
    double steering_s = number(run->limits, "steering_s");
    if (steering_s < SETS_PACE * run->working_s)
        return false;
    ql_put_format(out,
                  "Node 0 set the pace: choosing what to try, which no other node shares, took %.0f%% of the "
                  "run, and an evaluation took only %s. More nodes would not help.\n",
                  percent(steering_s, run->span_s), ql_figure_duration(evaluation_s(run)).text);
    return true;
}

static bool blame_messages(const usage *run, ql_writer *out) {
    if (run->most_communication_s < SETS_PACE * run->working_s)
        return false;
    ql_put_format(
        out,
        "Messages set the pace: one node communicated for %.0f%% of the run, and an evaluation took "
        "%s. Faster links would help, and more nodes would not.\n",
        percent(run->most_communication_s, run->span_s), ql_figure_duration(evaluation_s(run)).text);
    return true;
}

static bool blame_threads(const usage *run, ql_writer *out) {
    double threads = number(run->limits, "threads"), cores = number(run->limits, "cores");
    bool is_alone = run->root_nodes == run->nodes;
    if (threads == 0 || run->root_nodes <= threads || run->root_busy_s < REACHED * threads * run->working_s)
        return false;
    ql_put_format(
        out,
        "%s %.0f nodes took turns on %.0f thread%s, which %s %.0f%% busy, and a node that waits for a "
        "thread counts as idle. More nodes %swould not help; ",
        is_alone ? "The" : "The first host's", run->root_nodes, threads, threads == 1 ? "" : "s",
        threads == 1 ? "was" : "were", percent(run->root_busy_s, threads * run->span_s),
        is_alone ? "" : "there ");
    if (threads < cores && is_alone)
        ql_put_format(out, "more threads could, since the machine has %.0f cores (--threads).\n", cores);
    else
        ql_put_format(out, "more cores could.\n");
    return true;
}

static const struct {
    const char *name, *before, *after;
} bounds[] = {{"licences", "The program could run only",
               "at a time, as when licences are few. More licences would help"},
              {"by_gpus", "The hosts' GPUs can run the most demanding command only",
               "at a time (gpus). More GPUs would help"},
              {"by_cores", "The hosts' cores can run the most demanding step only",
               "at a time (cores). More cores, or fewer for that step, would help"},
              {"parallel", "The search has trials under way on only",
               "of the nodes at once (search.parallel). A larger number would use more of them"},
              {"population", "A generation has work for only",
               "of the nodes (search.population). A larger population would use more of them"},
              {"shards", "The table's rows are shared among only",
               "of the nodes (search.shards). More shards would use more of them"}};

/* Gives the least of the bounds, and names it if it left nodes without work. */
static double blame_bound(const usage *run, ql_writer *out) {
    double least = run->nodes;
    size_t which = 0;
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
        double bound = number(run->limits, bounds[i].name);
        if (bound > 0 && bound < least) {
            least = bound;
            which = i;
        }
    }
    if (least < run->nodes)
        ql_put_format(out, "%s %.0f %s.\n", bounds[which].before, least, bounds[which].after);
    return least;
}

static bool blame_few_evaluations(const usage *run, double usable, ql_writer *out) {
    if (run->evaluations >= usable)
        return false;
    ql_put_format(out, "There were fewer evaluations than nodes, so fewer nodes would do as well.\n");
    return true;
}

/* No one node need be kept busy by them: each hop waits for the one before. */
static bool blame_travel(const usage *run, ql_writer *out) {
    if (run->communication_s <= run->computing_s)
        return false;
    ql_put_format(out,
                  "Nodes waited for messages, which took %s in all against %s of computing. Faster links "
                  "would help, and more nodes would not.\n",
                  ql_figure_duration(run->communication_s).text, ql_figure_duration(run->computing_s).text);
    return true;
}

static bool blame_slowest(const usage *run, ql_writer *out) {
    double longest_s = number(run->limits, "longest_s");
    bool by_generation = number(run->limits, "population") > 0,
         in_order = number(run->limits, "in_order") > 0;
    if (longest_s < UNEVEN * evaluation_s(run) || longest_s < BRIEF_ROUND_S ||
        (!by_generation && !in_order && longest_s < NOTABLE_IDLE * run->working_s))
        return false;
    ql_put_format(out, "Evaluations took %s on average but up to %s, and %s\n",
                  ql_figure_duration(evaluation_s(run)).text, ql_figure_duration(longest_s).text,
                  by_generation ? "each generation waits for its slowest. Where the method allows it, "
                                  "“model: steady-state” does not wait, but its result depends on timing."
                  : in_order ? "a new trial waits for the slowest of the older ones. “model: steady-state” "
                               "does not wait, but its result depends on timing."
                             : "the run cannot end before its slowest does.");
    return true;
}

static bool blame_last_round(const usage *run, double usable, ql_writer *out) {
    double population = number(run->limits, "population"), rounds = ceil(population / usable);
    if (population == 0 || population > (1 - NOTABLE_IDLE) * rounds * usable)
        return false;
    ql_put_format(
        out,
        "A generation of %.0f does not divide evenly among %.0f nodes. A population that does would "
        "use them better (search.population).\n",
        population, usable);
    return true;
}

static bool blame_brief_rounds(const usage *run, ql_writer *out) {
    double round_s = number(run->result, "seconds") / (number(run->result, "generations") + 1);
    if (round_s >= BRIEF_ROUND_S)
        return false;
    ql_put_format(out,
                  "An evaluation took only %s and a generation %s, which is too little work to share out "
                  "well. More nodes would not help.\n",
                  ql_figure_duration(evaluation_s(run)).text, ql_figure_duration(round_s).text);
    return true;
}

static bool blame_busiest(const usage *run, double usable, ql_writer *out) {
    if (run->most_computing_s < REACHED * run->working_s ||
        run->most_computing_s < UNEVEN * run->computing_s / usable)
        return false;
    ql_put_format(out, "The work was uneven: one node computed for %.0f%% of the run while others waited.\n",
                  percent(run->most_computing_s, run->span_s));
    return true;
}

/* ---- Together ---- */

static void put_causes(const usage *run, ql_writer *out) {
    size_t before = out->size;
    double outage_s = number(run->limits, "outage_s");
    if (outage_s >= NOTABLE_OUTAGE * run->span_s)
        ql_put_format(out, "For %s the program worked on no machine, and the run waited for it.\n",
                      ql_figure_duration(outage_s).text);
    if (run->working_s <= 0 || blame_node_0(run, out) || blame_threads(run, out) || blame_messages(run, out))
        return;
    double usable = blame_bound(run, out), present = whole_s(run) / run->span_s;
    double at_work = (run->computing_s + run->communication_s) / run->working_s;
    if (at_work >= (1 - NOTABLE_IDLE) * fmin(usable, present) || blame_few_evaluations(run, usable, out) ||
        blame_travel(run, out) || blame_brief_rounds(run, out) || blame_slowest(run, out) ||
        blame_last_round(run, usable, out) || blame_busiest(run, usable, out))
        return;
    if (out->size == before)
        ql_put_format(out, "The figures single out no cause; “quadlink ratio” measures what other numbers "
                           "of nodes would bring.\n");
}

void ql_explain_idle(const json_t *result, ql_writer *out) {
    usage run = usage_of(result);
    if (!(run.span_s > 0))
        return;
    if (run.idle_s >= NOTABLE_IDLE * whole_s(&run) &&
        (run.nodes > 1 || number(run.limits, "outage_s") >= NOTABLE_OUTAGE * run.span_s)) {
        ql_put_format(out, "The nodes were idle for %.0f%% of their time.\n",
                      percent(run.idle_s, whole_s(&run)));
        if (run.limits)
            put_causes(&run, out);
        else
            ql_put_format(out, "This run did not record what limited it. A node that waits for a thread "
                               "counts as idle.\n");
    }
    if (run.part_time > 0 && run.root_nodes < run.nodes &&
        !json_is_true(json_object_get(result, "simulated")))
        ql_put_format(out,
                      "%.0f of the %.0f nodes joined late or went early. The time that they were away is not "
                      "counted as idle.\n",
                      run.part_time, run.nodes);
}
