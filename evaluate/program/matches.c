#include "program/matches.h"

#include "deck/own_file.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/trace.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

ql_status ql_runner_write_decks(ql_runner *runner, const ql_try *try, const char *folder) {
    const ql_program *program = runner->program;
    for (size_t i = 0; i < program->readings.count; i++)
        if (program->readings.items[i].file)
            QL_TRY(ql_own_file_remove(folder, program->readings.items[i].file));
    ql_filling filling = {try->evaluation->genome, try->evaluation->id, try->seed};
    return ql_decks_write(&program->decks, folder, &filling, runner->listener);
}

void ql_matches_listen(ql_runner *runner) {
    for (size_t i = 0; i < runner->program->readings.count; i++)
        ql_scan_restart(&runner->scans[i], XXH3_64bits(runner->request.data, runner->request.size));
}

static ql_results results_of(ql_runner *runner, ql_evaluation *evaluation) {
    return (ql_results){
        .problem = &runner->program->problem, .evaluation = evaluation, .notes = &runner->notes};
}

/* ---- Taking ---- */

static ql_status take(ql_runner *runner, ql_evaluation *evaluation, const ql_reading *reading,
                      ql_scan *scan) {
    enum { LONGEST_NOTE = 64 << 10 };
    const char *source = reading->file ? reading->file : "stdout";
    ql_status status = ql_scan_finish(scan);
    if (status == QL_FAILED)
        return ql_fail(QL_FAILED, "in %s, the pattern of %s %s", source, reading->name, ql_error_text());
    if (status != QL_OK || !scan->matched)
        return status;
    if (scan->value.size > LONGEST_NOTE)
        return ql_fail(QL_FAILED, "in %s, the pattern of %s gives more than 64 KiB; let it match less",
                       source, reading->name);
    char line[400];
    snprintf(line, sizeof line, "%.60s = %.200s, from %.100s", reading->name, ql_writer_text(&scan->value),
             source);
    ql_make_presentable(line);
    ql_runner_tell(runner, QL_HEARD_MATCH, line, strlen(line));
    ql_runner_tell(runner, QL_HEARD_MATCH, "\n", 1);
    ql_results results = results_of(runner, evaluation);
    status = ql_results_take_text(&results, source, reading->name, ql_writer_text(&scan->value));
    if (results.declined)
        runner->failure_kind = QL_TRACE_DECLINED;
    return status;
}

ql_status ql_matches_take_output(ql_runner *runner, ql_evaluation *evaluation) {
    const ql_readings *readings = &runner->program->readings;
    for (size_t i = 0; i < readings->count; i++)
        if (!readings->items[i].file)
            QL_TRY(take(runner, evaluation, &readings->items[i], &runner->scans[i]));
    return QL_OK;
}

/* ---- Refusing ---- */

/* False if there are none. */
static bool put_nearest(const ql_scan *scan, const char *where, ql_writer *out) {
    for (size_t i = 0; i < QL_NEAREST_LINES && scan->nearest[i].score > 0; i++) {
        if (i == 0)
            ql_put_format(out, "; nearest in %s: ", where);
        ql_put_format(out, "%s\"%s\"", i ? " and " : "", scan->nearest[i].text);
    }
    return scan->nearest[0].score > 0;
}

/* Without a line that is like the pattern, the program's last words are the best sign of what went wrong. */
static void put_last_line(const ql_output *output, ql_writer *out) {
    enum { SHOWN = 200 };
    size_t size;
    const char *line = ql_tail_last_line(&output->errors, &size);
    if (size == 0)
        line = ql_tail_last_line(&output->out, &size);
    if (size > 0)
        ql_put_format(out, "; the program's last line was: %.*s", size < SHOWN ? (int)size : SHOWN, line);
}

/* `scan` is NULL if the file is missing. */
static ql_status refuse_unmatched(const ql_runner *runner, const ql_reading *reading, const ql_scan *scan) {
    const char *source = reading->file ? reading->file : "stdout";
    const ql_writer *errors = &runner->output.errors.bytes;
    ql_scan in_errors = {.pattern = reading->pattern};
    ql_scan_add(&in_errors, (const char *)errors->data, errors->size);
    ql_writer cause = {0};
    cause.failed = ql_scan_finish(&in_errors) == QL_NO_MEMORY;
    if (scan)
        ql_put_format(&cause, "nothing in %s matches the pattern of %s", source, reading->name);
    else
        ql_put_format(&cause, "no file %s was written, from which to read %s", source, reading->name);
    bool explained = scan && put_nearest(scan, source, &cause);
    if (in_errors.matched)
        ql_put_format(&cause, "; it matches in stderr, so add 2>&1 to the command");
    else if (!put_nearest(&in_errors, "stderr", &cause) && !explained)
        put_last_line(&runner->output, &cause);
    ql_status status = cause.failed ? ql_out_of_memory() : ql_fail(QL_FAILED, "%s", ql_writer_text(&cause));
    ql_writer_free(&cause);
    ql_scan_clear(&in_errors);
    return status;
}

static bool has_pattern(const ql_readings *readings, const char *name) {
    for (size_t i = 0; i < readings->count; i++)
        if (strcmp(readings->items[i].name, name) == 0)
            return true;
    return false;
}

static ql_status refuse_unsupplied(const ql_program *program, const char *name) {
    ql_error_format("neither fitness.read nor a RESULT line gives %s", name);
    if (strcmp(name, "fitness") == 0)
        return ql_fail(QL_FAILED, "%s; say which result to optimise, as in objectives: {%s: minimize}",
                       ql_error_text(), program->readings.items->name);
    for (size_t i = 0; i < program->readings.count; i++)
        if (ql_nearest_name(name, &program->readings.items[i].name, 1))
            return ql_fail(QL_FAILED, "%s; is it the one that read calls \"%s\"?", ql_error_text(),
                           program->readings.items[i].name);
    ql_error_suggest_parameter(&program->problem, name);
    return QL_FAILED;
}

ql_status ql_matches_require(ql_runner *runner, ql_evaluation *evaluation) {
    const ql_program *program = runner->program;
    ql_results results = results_of(runner, evaluation);
    QL_TRY(ql_writer_status(&runner->notes));
    for (size_t i = 0; i < program->readings.count; i++)
        if (!ql_results_have(&results, program->readings.items[i].name))
            return refuse_unmatched(runner, &program->readings.items[i], &runner->scans[i]);
    for (size_t i = 0; program->readings.count > 0 && i < ql_reported_count(&program->problem); i++)
        if (!ql_results_have(&results, ql_reported_name(&program->problem, i)))
            return refuse_unsupplied(program, ql_reported_name(&program->problem, i));
    return QL_OK;
}

bool ql_matches_suffice(const ql_program *program) {
    for (size_t i = 0; i < ql_reported_count(&program->problem); i++)
        if (!has_pattern(&program->readings, ql_reported_name(&program->problem, i)))
            return false;
    return !program->problem.residuals;
}

/* ---- Files ---- */

/* A pipe or a device might never end. */
static ql_status scan_file(int file, const char *name, ql_scan *scan) {
    char chunk[1 << 14];
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return ql_fail(QL_FAILED, "%s is not a plain file, so it cannot be read", name);
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk))) != 0;) {
        if (got < 0)
            return ql_fail(QL_SYSTEM, "cannot read %s: %m", name);
        ql_scan_add(scan, chunk, (size_t)got);
    }
    return QL_OK;
}

static ql_status take_file(ql_runner *runner, ql_evaluation *evaluation, const ql_reading *reading,
                           const char *folder) {
    char path[PATH_MAX];
    QL_TRY(ql_path_join(path, folder, reading->file));
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && (errno == ENOENT || errno == ENOTDIR))
        return refuse_unmatched(runner, reading, NULL);
    ql_status blame = errno == EACCES || errno == ELOOP ? QL_FAILED : QL_SYSTEM;
    if (file < 0)
        return ql_fail(blame, "cannot read %s: %m", reading->file);
    ql_scan scan = {.pattern = reading->pattern};
    ql_status status = scan_file(file, reading->file, &scan);
    ql_close_descriptor(&file);
    if (status == QL_OK && (status = take(runner, evaluation, reading, &scan)) == QL_OK && !scan.matched)
        status = refuse_unmatched(runner, reading, &scan);
    ql_scan_clear(&scan);
    return status;
}

ql_status ql_matches_take_files(ql_runner *runner, ql_evaluation *evaluation, const char *folder) {
    const ql_readings *readings = &runner->program->readings;
    for (size_t i = 0; i < readings->count; i++)
        if (readings->items[i].file)
            QL_TRY(take_file(runner, evaluation, &readings->items[i], folder));
    return QL_OK;
}
