#include "command.h"
#include "show/comparison.h"
#include "show/terminal.h"

static const struct poptOption flags[] = {
    QL_OPTION("out", QL_FLAG_OUT, "FILE", "where the page goes (default: comparison.html)"),
    POPT_TABLEEND,
};

static int compare(const ql_arguments *arguments) {
    const char *given = ql_flag_value(arguments, QL_FLAG_OUT), *page = given ? given : "comparison.html";
    ql_comparison comparison;
    ql_status status = ql_compare_runs((const char *const *)arguments->operands, arguments->operand_count,
                                       page, &comparison);
    if (status == QL_OK) {
        ql_print_comparison(&comparison);
        ql_print(stdout, "Saved in %s\n", page);
    }
    ql_comparison_clear(&comparison);
    return ql_exit_status(status);
}

const ql_command ql_command_compare = {
    .name = "compare",
    .operands = {"DIR", "DIR..."},
    .repeats_operand = true,
    .summary = "set runs side by side",
    .details = "Shows how each run came out and which did best, where their jobs differ, and their answers.\n"
               "A page has the same, and their convergence or their fronts on shared axes. The runs may be\n"
               "going, killed or ended.\n",
    .flags = flags,
    .run = compare,
};
