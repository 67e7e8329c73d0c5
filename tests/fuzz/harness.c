#include "harness.h"

#include <quadlink/internal/files.h>

#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

const fuzz_target *find_target(const char *name) {
    static const fuzz_target *const targets[] = {
        &fuzz_candidate,  &fuzz_changes, &fuzz_checkpoint, &fuzz_claim,    &fuzz_cluster, &fuzz_control_group,
        &fuzz_expression, &fuzz_deck,    &fuzz_job,        &fuzz_journal,  &fuzz_legacy,  &fuzz_model,
        &fuzz_pieces,     &fuzz_plan,    &fuzz_reply,      &fuzz_report,   &fuzz_script,  &fuzz_shape,
        &fuzz_slurm,      &fuzz_space,   &fuzz_table,      &fuzz_topology, &fuzz_wire};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (strcmp(name, targets[i]->name) == 0)
            return targets[i];
    fprintf(stderr, "there is no fuzz target \"%s\"; tests/fuzz/targets has them\n", name);
    exit(2);
}

#define SCRATCH_PREFIX "quadlink-fuzz-"
#define PART_END "%%\n"

static char scratch[PATH_MAX], home[PATH_MAX];
static atomic_bool in_scratch;

static void remove_scratch(void) {
    rmdir(scratch);
}

static void make_scratch(void) {
    const char *place = getenv("TMPDIR");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/" SCRATCH_PREFIX "XXXXXX", place && *place ? place : "/tmp");
    CHECK(mkdtemp(name) && realpath(name, scratch));
    atexit(remove_scratch);
}

static void enter_scratch(void) {
    if (!scratch[0])
        make_scratch();
    CHECK(getcwd(home, sizeof home) && chdir(scratch) == 0);
    in_scratch = true;
    ql_error_constant("");
}

static void leave_scratch(void) {
    empty_folder(scratch);
    in_scratch = false;
    CHECK(chdir(home) == 0);
}

const char *target_folder(void) {
    return in_scratch ? scratch : NULL;
}

bool run_target(const fuzz_target *target, const void *data, size_t size) {
    enter_scratch();
    bool used = target->run(ql_reader_of(data, size));
    leave_scratch();
    return used;
}

void grow_seeds(const fuzz_target *target, ql_reader recipe, ql_writer *seeds) {
    enter_scratch();
    target->grow(recipe, seeds);
    leave_scratch();
}

/* ---- Properties ---- */

void fail_check(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: this does not hold: %s\nthe last error: %s\n", file, line, condition,
            ql_error_text());
    abort();
}

bool accepted(ql_status status) {
    CHECK(status != QL_MISUSE && status != QL_NO_MEMORY && status != QL_DEADLOCK);
    CHECK(status == QL_OK || *ql_error_text());
    /* Or the next refusal could pass with an old message. */
    if (status == QL_OK)
        ql_error_constant("");
    return status == QL_OK;
}

bool same_bytes(const ql_writer *a, const ql_writer *b) {
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

bool is_utf8(const void *text, size_t size) {
    utf8proc_int32_t character;
    for (utf8proc_ssize_t at = 0, step; at < (utf8proc_ssize_t)size; at += step)
        if ((step = utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)size - at, &character)) <
            0)
            return false;
    return true;
}

/* ---- Inputs and files ---- */

ql_reader next_part(ql_reader *input) {
    const unsigned char *start = input->at,
                        *end = memmem(start, ql_reader_left(input), PART_END, strlen(PART_END));
    input->at = end ? end + strlen(PART_END) : input->end;
    return ql_reader_of(start, (size_t)((end ? end : input->end) - start));
}

void put_part(ql_writer *input, const char *path, bool is_last) {
    if (access(path, F_OK) == 0)
        CHECK_OK(ql_file_read(path, SIZE_MAX / 2, input));
    if (!is_last)
        ql_put_raw(input, PART_END, strlen(PART_END));
}

void write_file(const char *path, ql_reader content) {
    CHECK_OK(ql_file_replace(path, content.at, ql_reader_left(&content)));
}

static void write_listed_file(char *line, int most_folders) {
    char *path = strsep(&line, "\t");
    if (strlen(path) > PATH_MAX / 4 || !ql_path_stays_inside(path))
        return;
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        if (most_folders-- == 0)
            return;
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    if (file)
        CHECK(fprintf(file, "%s\n", line ? line : "") > 0 && fclose(file) == 0);
}

void write_listed_files(ql_reader listing, int most_folders) {
    char *text = strndup((const char *)listing.at, ql_reader_left(&listing));
    CHECK(text);
    for (char *rest = text; rest;)
        write_listed_file(strsep(&rest, "\n"), most_folders);
    free(text);
}

static int remove_content(const char *path, const struct stat *facts, int kind, struct FTW *position) {
    (void)facts, (void)kind;
    return position->level > 0 ? remove(path) : 0;
}

void empty_folder(const char *path) {
    CHECK(nftw(path, remove_content, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

void confine(ql_yaml *node) {
    for (size_t i = 0; i < node->count; i++)
        confine(node->items[i]);
    if (!node->text || !*node->text)
        return;
    const char *name = basename(node->text);
    /* A lone dash is standard input, and a grown seed names the folder that it grew in. */
    if (!*name || strcmp(name, "..") == 0 || strcmp(name, "-") == 0 || strstr(name, SCRATCH_PREFIX))
        name = ".";
    memmove(node->text, name, strlen(name) + 1);
}
