#include "show/status.h"
#include "command.h"
#include "show/terminal.h"

#include <quadlink/internal/claim.h>
#include <quadlink/internal/run_status.h>

static const struct poptOption flags[] = {
    QL_SWITCH("watch", QL_FLAG_WATCH, "keep it up to date until the run has ended"),
    QL_SWITCH("json", QL_FLAG_JSON, "print JSON; with --watch, a line for each change"),
    POPT_TABLEEND,
};

static ql_status print_json(const json_t *status, bool on_one_line) {
    ql_writer text = {0};
    ql_put_json(&text, status, on_one_line ? JSON_COMPACT : JSON_INDENT(2));
    ql_put_u8(&text, '\n');
    ql_status outcome = ql_writer_status(&text);
    if (outcome == QL_OK)
        ql_print_data(text.data, text.size);
    ql_writer_free(&text);
    return outcome;
}

/* The times change with every look, which is no reason to fill a log. */
static bool is_news(const json_t *status, const json_t *earlier) {
    static const char *const names[] = {"status", "evaluations", "hosts"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!json_equal(json_object_get(status, names[i]), json_object_get(earlier, names[i])))
            return true;
    return false;
}

static ql_status show(const ql_arguments *arguments, json_t *status, const json_t *earlier) {
    bool watches = ql_flag_value(arguments, QL_FLAG_WATCH), as_json = ql_flag_value(arguments, QL_FLAG_JSON);
    bool redraws = watches && !as_json && ql_terminal_columns(stdout) > 0;
    if (!redraws && !is_news(status, earlier))
        return QL_OK;
    if (as_json) {
        QL_TRY(print_json(status, watches));
    } else {
        fputs(redraws ? "\033[H\033[J" : earlier ? "\n" : "", stdout);
        ql_print_status(arguments->operands[0], status);
    }
    return ql_flush_output();
}

static int run(const ql_arguments *arguments) {
    enum { PAUSE_MS = 700 }; /* and a look waits for the root's heartbeat */
    for (json_t *earlier = NULL, *status;; earlier = status) {
        ql_status outcome = ql_run_status_read(arguments->operands[0], earlier, &status);
        if (outcome == QL_OK)
            outcome = show(arguments, status, earlier);
        json_decref(earlier);
        if (outcome != QL_OK || !ql_flag_value(arguments, QL_FLAG_WATCH) || ql_run_status_has_ended(status)) {
            json_decref(status);
            return ql_exit_status(outcome);
        }
        ql_pause_ms(PAUSE_MS);
    }
}

const ql_command ql_command_status = {
    .name = "status",
    .operands = {"DIR"},
    .summary = "show how a run is doing",
    .details = "Shows the best so far, the budget and the time left, what is running where, the causes of\n"
               "failures, and hosts that are sick or absent. The run may be going, killed or ended. This\n"
               "works from any machine that can read the run folder.\n",
    .flags = flags,
    .run = run,
};
