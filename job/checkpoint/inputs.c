#include "checkpoint/inputs.h"

#include "read/start.h"

#include <quadlink/internal/exact.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    /* A key of the job, and where that names several files, a space and this one's name. It identifies the
     * input, so that the file may move. */
    const char *key;
    const char *path;  /* "-" is standard input */
    const char *shape; /* in words, what of it the genomes depend on; "" if nothing */
    uint64_t bytes;    /* the digest of the file; 0 for a stream, which cannot be read twice */
    uint64_t meaning;  /* the digest of what was read from it, which stands in for a stream's */
    bool scores;       /* fitness depends on it */
} input;

static bool digest_rest(int descriptor, XXH3_state_t *state) {
    char chunk[1 << 16];
    ssize_t got = 0;
    XXH3_64bits_reset(state);
    while ((got = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk))) > 0)
        XXH3_64bits_update(state, chunk, (size_t)got);
    return got == 0;
}

static ql_status digest_file(const char *path, uint64_t *digest) {
    struct stat facts;
    if (strcmp(path, "-") == 0 || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return QL_OK;
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return ql_out_of_memory();
    ql_status status = QL_OK;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && digest_rest(descriptor, state))
        *digest = XXH3_64bits_digest(state);
    else
        status = ql_fail(QL_INVALID, "%s: cannot read the file: %m", path);
    if (descriptor >= 0)
        close(descriptor);
    XXH3_freeState(state);
    return status;
}

static ql_status put_input(ql_writer *list, input added) {
    ql_put_text(list, added.key);
    ql_put_text(list, added.path);
    ql_put_text(list, added.shape);
    ql_put_u64(list, added.bytes);
    ql_put_u64(list, added.meaning);
    ql_put_u8(list, added.scores);
    return ql_writer_status(list);
}

static ql_status add_input(ql_writer *list, input added) {
    QL_TRY(digest_file(added.path, &added.bytes));
    return put_input(list, added);
}

static bool next_input(ql_reader *list, input *next) {
    next->key = ql_get_text(list);
    next->path = ql_get_text(list);
    next->shape = ql_get_text(list);
    next->bytes = ql_get_u64(list);
    next->meaning = ql_get_u64(list);
    next->scores = ql_get_u8(list);
    return !list->failed;
}

static uint64_t digest_patterns(const ql_dataset *dataset, const ql_patterns *patterns, uint64_t digest) {
    size_t column = patterns->rows * sizeof(float);
    digest = XXH3_64bits_withSeed(patterns->inputs, column * dataset->input_count, digest);
    return XXH3_64bits_withSeed(patterns->targets, column * dataset->output_count, digest);
}

static ql_status list_tables(const ql_job *job, ql_writer *list) {
    const ql_dataset *dataset = ql_training_dataset(job->problem);
    if (dataset->truth_table)
        return QL_OK;
    char shape[96];
    snprintf(shape, sizeof shape, "%zu inputs and %zu outputs for %s", dataset->input_count,
             dataset->output_count, dataset->output_kind == QL_OUTPUT_VALUES ? "regression" : "classes");
    input data = {.key = "network.data", .shape = shape, .scores = true};
    input test = {.key = "network.test", .shape = ""};
    data.path = ql_job_get(job, data.key);
    test.path = ql_job_get(job, test.key);
    test.meaning = digest_patterns(dataset, &dataset->test, 0);
    /* A checked job's paths are absolute; anything else is a fraction of the data's own rows. */
    bool test_table = test.path[0] == '/' || strcmp(test.path, "-") == 0;
    data.meaning = digest_patterns(dataset, &dataset->train, test_table ? 0 : test.meaning);
    if (job->trainer && job->trainer->type == &ql_trainer_exact)
        data.meaning = ql_dataset_exact_digest(dataset, data.meaning);
    QL_TRY(add_input(list, data));
    return test_table ? add_input(list, test) : QL_OK;
}

static ql_status list_start(const ql_job *job, ql_writer *list) {
    input start = {.key = ql_start_key(job), .shape = ""};
    if (!start.key)
        return QL_OK;
    start.path = ql_job_get(job, start.key);
    for (size_t i = 0; i < job->method->start_count; i++)
        start.meaning =
            XXH3_64bits_withSeed(job->method->start[i]->data, job->problem->genome_size, start.meaning);
    return add_input(list, start);
}

static ql_status add_source(const ql_fitness_source *source, void *list) {
    char *key = NULL;
    if (asprintf(&key, "fitness.%s %s", source->key, source->name) < 0)
        return ql_out_of_memory();
    input added = {.key = key,
                   .path = source->path ? source->path : source->name,
                   .shape = "",
                   .scores = !source->written};
    if (!source->path)
        added.meaning = XXH3_64bits(source->data, source->size);
    ql_status status = (source->path ? add_input : put_input)(list, added);
    free(key);
    return status;
}

static ql_status list_program(const ql_job *job, ql_writer *list) {
    /* These say only where things are. What is found there is compared file by file. */
    static const char *const places[] = {"fitness.folder", "fitness.files", "fitness.library",
                                         "fitness.templates"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (ql_job_get(job, places[i]))
            QL_TRY(put_input(list, (input){.key = places[i], .path = "", .shape = ""}));
    return ql_fitness_visit_sources(job->problem, add_source, list);
}

ql_status ql_inputs_list(const ql_job *job, ql_writer *list) {
    list->size = 0;
    QL_TRY(list_start(job, list));
    return job->trains_network ? list_tables(job, list) : list_program(job, list);
}

/* ---- What a program has been seen to read ---- */

#define READ_KEY "fitness.folder "

static ql_status put_read(const ql_fitness_read *read, void *list) {
    char key[sizeof READ_KEY + PATH_MAX];
    snprintf(key, sizeof key, READ_KEY "%s", read->name);
    return put_input(list, (input){.key = key,
                                   .path = read->name,
                                   .shape = "",
                                   .meaning = read->fingerprint,
                                   .scores = !read->written});
}

ql_status ql_inputs_add_reads(const ql_job *job, ql_writer *list) {
    return job->trains_network ? QL_OK : ql_fitness_visit_reads(job->problem, put_read, list);
}

uint64_t ql_inputs_edition(const ql_job *job) {
    return job->trains_network ? 0 : ql_fitness_reads_edition(job->problem);
}

ql_status ql_inputs_recall_reads(const ql_job *job, ql_reader stored) {
    for (input old; !job->trains_network && next_input(&stored, &old);)
        if (old.scores && strncmp(old.key, READ_KEY, strlen(READ_KEY)) == 0)
            QL_TRY(ql_fitness_recall_read(job->problem, old.key + strlen(READ_KEY)));
    return QL_OK;
}

/* ---- Comparing ---- */

/* It looks on from the last one found, so that a walk through two long lists in the same order is quick. */
static bool find_input(ql_reader *list, const char *key, input *found) {
    ql_reader parts[] = {*list, ql_reader_of(list->start, (size_t)(list->end - list->start))};
    for (size_t i = 0; i < 2; i++) {
        while (next_input(&parts[i], found)) {
            if (strcmp(found->key, key) == 0) {
                *list = parts[i];
                return true;
            }
        }
    }
    return false;
}

bool ql_inputs_have(ql_reader list, const char *key) {
    input found;
    return find_input(&list, key, &found);
}

static const char *name_of(const input *named) {
    return strcmp(named->path, "-") == 0 ? "the table on standard input" : named->path;
}

/* Only a program's files are this many, and the fitness depends on each, so the rest need not be looked at.
 */
enum { MOST_NAMED = 5 };

static void note_change(ql_input_changes *changes, const input *changed, const char *how) {
    if (++changes->count > MOST_NAMED)
        ql_put_format(&changes->names, " and more");
    else
        ql_put_format(&changes->names, "%s%s (%.*s%s)", changes->names.size ? " and " : "", name_of(changed),
                      (int)strcspn(changed->key, " "), changed->key, how);
    changes->stale |= changed->scores;
}

/* A script that the command names may be new because the command itself has made it. */
static void note_new_files(ql_reader stored, ql_reader present, ql_input_changes *changes) {
    static const char files[] = "fitness.files ", templates[] = "fitness.templates ";
    for (input old, now; changes->count <= MOST_NAMED && next_input(&present, &now);)
        if ((strncmp(now.key, files, strlen(files)) == 0 ||
             strncmp(now.key, templates, strlen(templates)) == 0) &&
            !find_input(&stored, now.key, &old))
            note_change(changes, &now, ", new");
}

ql_status ql_inputs_compare(ql_reader stored, ql_reader present, ql_input_changes *changes) {
    ql_reader olds = stored, nows = present;
    for (input old, now; changes->count <= MOST_NAMED && next_input(&olds, &old);) {
        bool is_programs = strchr(old.key, ' ') != NULL;
        bool found = find_input(&nows, old.key, &now);
        if (is_programs && (!old.scores || (found && !now.scores)))
            continue; /* the program has written it */
        if (!found) {
            if (is_programs)
                note_change(changes, &old, ", gone");
            continue;
        }
        if (old.bytes && now.bytes ? old.bytes == now.bytes : old.meaning == now.meaning)
            continue;
        if (strcmp(old.shape, now.shape) != 0)
            return ql_fail(QL_INVALID,
                           "%s (%s) has changed and no longer fits the run: it gave %s, and now gives %s; "
                           "put the old one back, or start a new run",
                           name_of(&now), now.key, old.shape, now.shape);
        note_change(changes, &now, "");
    }
    note_new_files(stored, present, changes);
    return ql_writer_status(&changes->names);
}
