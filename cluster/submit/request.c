#include "submit/request.h"

#include "launch/orders.h"

#include <wordexp.h>

/* ---- The user's words ---- */

static bool is_option(const char *word, const char *name, char letter) {
    size_t length = strlen(name);
    return (strncmp(word, name, length) == 0 && (!word[length] || word[length] == '=')) ||
           (letter && word[0] == '-' && word[1] == letter);
}

/* An option that does not carry its value may take the next word. */
static bool may_take_value(const char *word) {
    return word[0] == '-' && (word[1] == '-' ? !strchr(word, '=') : strlen(word) == 2);
}

static ql_status check_options(char *const *options, size_t count) {
    static const struct {
        const char *name;
        char letter;
        const char *advice;
    } unfit[] = {
        {"--array", 'a', "--submit-limit says how many jobs there may be"},
        {"--wrap", 0, "the script is Quadlink's own"},
        {"--wait", 'W', "the run follows its jobs itself"},
        {"--test-only", 0, "it submits nothing"},
        {"--quiet", 'Q', "it hides the job's id"},
        {"--clusters", 'M', "set SLURM_CLUSTERS, which squeue and scancel read too"},
    };
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < sizeof unfit / sizeof *unfit; j++)
            if (is_option(options[i], unfit[j].name, unfit[j].letter))
                return ql_fail(QL_INVALID, "--submit: leave out %s; %s", options[i], unfit[j].advice);
        if (options[i][0] != '-' && (i == 0 || !may_take_value(options[i - 1])))
            return ql_fail(
                QL_INVALID,
                "--submit: \"%s\" is not an option; give sbatch no script, since that is Quadlink's own",
                options[i]);
    }
    return QL_OK;
}

/* The words before sbatch are another program's, such as env. So are all those of a wrapper. */
static ql_status check_words(const ql_word_list *words) {
    if (words->count == 0 || words->items[0][0] == '-')
        return ql_fail(QL_INVALID, "--submit needs a whole command, as in --submit 'sbatch --time=60'");
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(basename(words->items[i]), "sbatch") == 0)
            return check_options(words->items + i + 1, words->count - i - 1);
    return QL_OK;
}

ql_status ql_request_split(const char *command, ql_word_list *words) {
    wordexp_t split = {0};
    int failure = wordexp(command, &split, WRDE_NOCMD);
    if (failure == WRDE_NOSPACE) {
        wordfree(&split);
        return ql_out_of_memory();
    }
    if (failure)
        return ql_fail(QL_INVALID, "--submit: %s",
                       failure == WRDE_SYNTAX
                           ? "a quote or a bracket is not closed"
                           : "it takes one command on one line, with no other inside it; put "
                             "quotes around a value that has any of | & ; < > ( ) { }");
    ql_status status = ql_list_reserve(words, split.we_wordc);
    for (size_t i = 0; status == QL_OK && i < split.we_wordc; i++)
        if (!(words->items[words->count++] = strdup(split.we_wordv[i])))
            status = ql_out_of_memory();
    wordfree(&split);
    return status == QL_OK ? check_words(words) : status;
}

void ql_request_free(ql_word_list *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    ql_list_free(words);
}

/* As in --gpus=2, -G2, --gpus-per-node a100:2 and --gres=gpu:a100:2. */
int ql_request_gpus(const ql_word_list *words) {
    for (size_t i = words->count; i-- > 1;) {
        const char *word = words->items[i];
        bool is_gres = is_option(word, "--gres", 0);
        if (!is_gres && !is_option(word, "--gpus", 'G') && !is_option(word, "--gpus-per-node", 0))
            continue;
        const char *value = !may_take_value(word)  ? word + (word[1] == '-' ? strcspn(word, "=") + 1 : 2)
                            : i + 1 < words->count ? words->items[i + 1]
                                                   : "";
        if (is_gres && !(value = strstr(value, "gpu")))
            continue;
        const char *colon = memrchr(value, ':', strcspn(value, ","));
        long count = strtol(colon ? colon + 1 : value, NULL, 10);
        return count > 0 && count <= QL_CORE_LIMIT ? (int)count : 1;
    }
    return 0;
}

/* ---- The script ---- */

static void put_quoted(ql_writer *script, const char *word) {
    ql_put_format(script, "'");
    for (; *word; word++)
        ql_put_format(script, *word == '\'' ? "'\\%c'" : "%c", *word);
    ql_put_format(script, "'");
}

/* However the job is divided into tasks, a machine gets one host with all the job's cores there. So srun must
 * not see the variables that describe those tasks. */
void ql_request_put_script(ql_writer *script, const char *program, const char *orders,
                           const char *output_folder) {
    ql_put_format(script, "#!/bin/sh\n");
    if (output_folder) {
        ql_put_format(script, "exec >");
        put_quoted(script, output_folder);
        ql_put_format(script, "/\"$SLURM_JOB_ID.log\" 2>&1\n");
    }
    ql_put_format(script, "export " QL_SUBMITTED_VARIABLE "=");
    put_quoted(script, orders);
    ql_put_format(script, "\nset -- ");
    put_quoted(script, program);
    ql_put_format(
        script, " host\n"
                "machines=${SLURM_JOB_NUM_NODES:-1}\n"
                "[ \"$machines\" -gt 1 ] || exec \"$@\"\n"
                "unset SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE SLURM_NTASKS_PER_CORE "
                "SLURM_NTASKS_PER_SOCKET SLURM_NTASKS_PER_GPU SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK "
                "SLURM_TRES_PER_TASK SLURM_GPUS_PER_TASK SLURM_DISTRIBUTION\n"
                "exec srun --nodes=\"$machines\" --ntasks=\"$machines\" --ntasks-per-node=1 --cpu-bind=none "
                "--mpi=none --export=ALL --no-kill --kill-on-bad-exit=0 --wait=0 \"$@\"\n");
}
