/* What the fuzz targets share. A target gives one input to a parser, uses what was parsed, and aborts if a
 * property does not hold. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/yaml.h>

typedef struct {
    const char *name;
    /* Called in an empty working folder. True if the input was accepted and used to the end. */
    bool (*run)(ql_reader input);
    bool is_text;
    /* Seeds that only the product can write are grown afresh, so that they follow its formats. The files in
     * seeds/NAME are then recipes, and this appends the seeds of one with ql_put_bytes. */
    void (*grow)(ql_reader recipe, ql_writer *seeds);
    const char *recipes; /* a pattern for more of them; may be NULL */
} fuzz_target;

extern const fuzz_target fuzz_candidate, fuzz_changes, fuzz_checkpoint, fuzz_claim, fuzz_cluster,
    fuzz_control_group, fuzz_deck, fuzz_expression, fuzz_job, fuzz_journal, fuzz_legacy, fuzz_model,
    fuzz_pieces, fuzz_plan, fuzz_reply, fuzz_report, fuzz_script, fuzz_shape, fuzz_slurm, fuzz_space,
    fuzz_table, fuzz_topology, fuzz_wire;

/* Ends the program if there is no such target. */
const fuzz_target *find_target(const char *name);
bool run_target(const fuzz_target *target, const void *data, size_t size);
void grow_seeds(const fuzz_target *target, ql_reader recipe, ql_writer *seeds);
/* The absolute path of the working folder while a target is at work, and otherwise NULL. */
const char *target_folder(void);

/* ---- Properties ---- */

#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))
#define CHECK_OK(call) CHECK((call) == QL_OK)
_Noreturn void fail_check(const char *condition, const char *file, int line);

/* Whether the call succeeded. A refusal must have a message, and must not blame the caller or the memory. */
bool accepted(ql_status status);
bool same_bytes(const ql_writer *a, const ql_writer *b);
bool is_utf8(const void *text, size_t size);

/* ---- Inputs and files ---- */

/* An input may hold several files, separated by lines of "%%". This takes the next, which may be empty. */
ql_reader next_part(ql_reader *input);
/* Appends a file, which is empty if it is missing, and unless it is the last the line that ends it. */
void put_part(ql_writer *input, const char *path, bool is_last);
void write_file(const char *path, ql_reader content);
/* Each line is a path, and perhaps a tab and the file's text. Makes those files, with their folders, but none
 * that is outside the working folder or more than `most_folders` deep. */
void write_listed_files(ql_reader listing, int most_folders);
void empty_folder(const char *path);
/* Makes every text that might be a path name something in the working folder. */
void confine(ql_yaml *node);

static inline ql_reader contents_of(const ql_writer *bytes) {
    return ql_reader_of(bytes->data, bytes->size);
}

/* ---- Stand-ins ----
 *
 * For a function that CMakeLists.txt lists, these declare stand_in_NAME, which the product calls instead, and
 * real_NAME. */

#define STAND_IN(name) __typeof__(name) stand_in_##name __asm__("__wrap_" #name)
#define REAL(name) __typeof__(name) real_##name __asm__("__real_" #name)

#endif
