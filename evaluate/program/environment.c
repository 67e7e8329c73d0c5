#include "program/environment.h"

#include "program/inheritance.h"
#include "program/networks.h"

#include <inttypes.h>
#include <stdlib.h>

/* Linux refuses a variable of 128 KiB, and usually 2 MiB in all. */
enum { LONGEST_VARIABLE = (128 << 10) - 1, MOST_PARAMETER_BYTES = 1 << 20 };

/* A shell drops any variable whose name it could not have written. */
static char letter_in_variable(char letter) {
    bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                 (letter >= '0' && letter <= '9');
    return (char)(plain ? letter : '_');
}

void ql_put_variable_name(ql_writer *out, const char *parameter) {
    ql_put_format(out, QL_PARAMETER_PREFIX);
    for (; *parameter; parameter++)
        ql_put_u8(out, (uint8_t)letter_in_variable(*parameter));
}

static int compare_as_variables(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    for (; *a && *b && letter_in_variable(*a) == letter_in_variable(*b); a++)
        b++;
    return (*a ? letter_in_variable(*a) : 0) - (*b ? letter_in_variable(*b) : 0);
}

ql_status ql_environment_check(const ql_program *program) {
    const ql_space *space = program->problem.space;
    size_t count = ql_space_parameter_count(space);
    const char **names = (const char **)calloc(count, sizeof *names);
    if (!names)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        names[i] = ql_space_parameter_name(space, i);
    qsort((void *)names, count, sizeof *names, compare_as_variables);
    ql_status status = QL_OK;
    for (size_t i = 1; i < count && status == QL_OK; i++)
        if (compare_as_variables((const void *)&names[i - 1], (const void *)&names[i]) == 0)
            status =
                ql_yaml_fail(program->map,
                             "the parameters \"%.60s\" and \"%.60s\" would share one " QL_PARAMETER_PREFIX
                             " variable, whose name can hold only A-Z, a-z, 0-9 and _; rename one",
                             names[i - 1], names[i]);
    free((void *)names);
    return status;
}

void ql_environment_describe(const ql_program *program, ql_writer *out) {
    enum { MOST_NOTES = 5 };
    const ql_space *space = program->problem.space;
    for (size_t i = 0, noted = 0; i < ql_space_parameter_count(space) && noted < MOST_NOTES; i++) {
        const char *name = ql_space_parameter_name(space, i), *letter = name;
        while (*letter && letter_in_variable(*letter) == *letter)
            letter++;
        if (!*letter)
            continue;
        noted++;
        ql_put_format(out, "note: in the environment, the parameter \"%s\" is ", name);
        ql_put_variable_name(out, name);
        ql_put_format(out, "\n");
    }
}

static void put_count(ql_writer *plan, const char *name, uint64_t value) {
    ql_put_format(plan, "%s=%" PRIu64 "%c", name, value, '\0');
}

static void put_parameters(ql_runner *runner, const void *genome) {
    const ql_space *space = runner->program->problem.space;
    ql_writer *plan = &runner->plan;
    size_t first = plan->size, left_out = 0;
    for (size_t i = 0; i < ql_space_parameter_count(space); i++) {
        if (!ql_space_is_active(space, i, genome))
            continue;
        size_t start = plan->size;
        ql_put_variable_name(plan, ql_space_parameter_name(space, i));
        ql_put_u8(plan, '=');
        ql_space_put_text(space, i, genome, plan);
        ql_put_u8(plan, 0);
        if (plan->size - start <= LONGEST_VARIABLE && plan->size - first <= MOST_PARAMETER_BYTES)
            continue;
        plan->size = start;
        if (left_out++ == 0)
            ql_put_format(&runner->remarks,
                          "the parameter \"%s\" is too long for the environment, and is only on stdin\n",
                          ql_space_parameter_name(space, i));
    }
}

/* A control that runs several steps holds as many GPUs as any of them needs. */
static void put_gpus(ql_writer *plan, const char *names, int64_t count) {
    size_t length = 0;
    for (int64_t i = 0; i < count && names[length]; i++)
        length += (i > 0) + strcspn(names + length + (i > 0), ",");
    ql_put_format(plan, "CUDA_VISIBLE_DEVICES=%.*s%c", (int)length, names, '\0');
}

static bool names_launcher(const char *command) {
    return strstr(command, "mpirun") || strstr(command, "mpiexec");
}

/* Left alone, each mpirun would count all the machine's cores as its own, and bind its ranks to the first
 * few, where those of other steps are. Two that start at once in one temporary folder may also remove each
 * other's files. Open MPI 4 reads the first of each pair, and 5 the second. */
static void put_open_mpi_settings(ql_writer *plan, int64_t cores, const char *home) {
    static const char *const folders[] = {"OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"};
    static const char *const bindings[] = {"OMPI_MCA_hwloc_base_binding_policy",
                                           "PRTE_MCA_hwloc_default_binding_policy"};
    static const char *const slots[] = {"OMPI_MCA_orte_set_default_slots", "PRTE_MCA_prte_set_default_slots"};
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        if (!getenv(bindings[i]))
            ql_put_format(plan, "%s=none%c", bindings[i], '\0');
        if (!getenv(folders[i]))
            ql_put_format(plan, "%s=%s%c", folders[i], home, '\0');
        if (!getenv(slots[i]))
            put_count(plan, slots[i], (uint64_t)cores);
    }
}

void ql_put_shell_arguments(const char *text, ql_writer *plan) {
    ql_put_word(plan, "/bin/sh");
    ql_put_word(plan, "sh");
    ql_put_word(plan, "-c");
    ql_put_word(plan, text);
}

static void tell_settings(const ql_runner *runner, size_t first) {
    static const char label[] = "folder: ";
    const ql_writer *plan = &runner->plan;
    if (!runner->listener.hear || plan->failed)
        return;
    ql_runner_tell(runner, QL_HEARD_SETTING, label, strlen(label));
    for (size_t at = 0; at < plan->size;) {
        const char *text = ql_writer_text(plan) + at;
        ql_runner_tell(runner, QL_HEARD_SETTING, text, strlen(text));
        ql_runner_tell(runner, QL_HEARD_SETTING, "\n", 1);
        at = at ? at + strlen(text) + 1 : first;
    }
    ql_runner_tell(runner, QL_HEARD_REMARK, runner->remarks.data, runner->remarks.size);
}

void ql_runner_plan(ql_runner *runner, const ql_try *try) {
    const ql_program *program = runner->program;
    const ql_invocation *invocation = runner->invocation;
    ql_writer *plan = &runner->plan;
    const char *folder = ql_runner_folder(runner);
    plan->size = runner->remarks.size = 0;
    ql_put_word(plan, folder);
    ql_writer text = {0};
    if (runner->folder.mirror)
        ql_mirror_put_redirected(runner->folder.mirror, invocation->text, &text);
    ql_put_u8(&text, 0);
    plan->failed |= text.failed;
    program->style->put_arguments(text.size > 1 ? ql_writer_text(&text) : invocation->text, plan);
    ql_writer_free(&text);
    ql_put_word(plan, "");
    ql_put_inherited_variables(plan, runner->gpus != NULL);

    size_t first_of_ours = plan->size;
    put_count(plan, "PYTHONUNBUFFERED", 1);
    bool starts_ranks = program->steps && names_launcher(invocation->text);
    put_count(plan, "OMP_NUM_THREADS", starts_ranks ? 1 : (uint64_t)invocation->cores);
    put_count(plan, "QL_CORES", (uint64_t)invocation->cores);
    if (program->steps)
        put_open_mpi_settings(plan, invocation->cores, runner->warden.home);
    if (runner->gpus)
        put_gpus(plan, runner->gpus, invocation->gpus);
    put_count(plan, "QL_NODE", (uint64_t)runner->node);
    ql_put_format(plan, "QL_SCRATCH=%s%c", runner->scratch, '\0');
    ql_runner_plan_networks(runner, try);
    if (try) {
        put_count(plan, "QL_ID", try->evaluation->id);
        put_count(plan, "QL_SEED", try->seed);
        put_count(plan, "QL_RETRY", (uint64_t)try->retry);
        put_parameters(runner, try->evaluation->genome);
    }
    tell_settings(runner, first_of_ours);
}
