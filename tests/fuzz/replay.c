/* Gives a target its inputs without libFuzzer. Run it in tests/fuzz.
 *
 *   fuzz_replay TARGET                the seeds and the regressions
 *   fuzz_replay TARGET FILE...        these inputs
 *   fuzz_replay TARGET --seeds FOLDER only writes the seeds there
 *
 * Every seed must be used to the end, or a change of format could leave the fuzzer at the door unnoticed. */
#include "harness.h"

#include <quadlink/internal/files.h>

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool replay(const fuzz_target *target, const char *name, ql_reader input) {
    /* With no byte to spare, so that a sanitizer sees a read past the end. */
    size_t size = ql_reader_left(&input);
    void *exact = malloc(size ? size : 1);
    CHECK(exact);
    memcpy(exact, input.at, size);
    fprintf(stderr, "%s: ", name);
    bool used = run_target(target, exact, size);
    fprintf(stderr, "%s %s\n", used ? "used" : "refused:", used ? "" : ql_error_text());
    free(exact);
    return used;
}

static void replay_files(const fuzz_target *target, char **paths, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ql_writer input = {0};
        CHECK_OK(ql_file_read(paths[i], SIZE_MAX / 2, &input));
        replay(target, paths[i], contents_of(&input));
        ql_writer_free(&input);
    }
}

static glob_t files_of(const fuzz_target *target, const char *folder) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/%s/*", folder, target->name);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

/* Replays the seeds that a file gives, or with a folder writes them there. */
static void use_seeds_of(const fuzz_target *target, const char *path, const char *folder) {
    ql_writer file = {0}, seeds = {0};
    CHECK_OK(ql_file_read(path, SIZE_MAX / 2, &file));
    if (target->grow)
        grow_seeds(target, contents_of(&file), &seeds);
    else
        ql_put_bytes(&seeds, file.data, file.size);
    CHECK(seeds.size > 0);
    for (ql_reader in = contents_of(&seeds); ql_reader_left(&in) > 0;) {
        size_t size;
        const void *seed = ql_get_bytes(&in, &size);
        char copy[PATH_MAX];
        if (folder) {
            snprintf(copy, sizeof copy, "%s/%s-%zu", folder, basename(path), ql_reader_left(&in));
            write_file(copy, ql_reader_of(seed, size));
        } else {
            CHECK(replay(target, path, ql_reader_of(seed, size)));
        }
    }
    ql_writer_free(&file);
    ql_writer_free(&seeds);
}

static void use_seeds(const fuzz_target *target, const char *folder) {
    glob_t found = files_of(target, "seeds");
    if (target->recipes)
        CHECK(glob(target->recipes, GLOB_APPEND, NULL, &found) == 0);
    CHECK(found.gl_pathc > 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        use_seeds_of(target, found.gl_pathv[i], folder);
    globfree(&found);
}

int main(int count, char **arguments) {
    const fuzz_target *target = find_target(count > 1 ? arguments[1] : "");
    if (count == 2) {
        use_seeds(target, NULL);
        glob_t found = files_of(target, "regressions");
        replay_files(target, found.gl_pathv, found.gl_pathc);
        globfree(&found);
    } else if (count == 4 && strcmp(arguments[2], "--seeds") == 0) {
        use_seeds(target, arguments[3]);
    } else {
        replay_files(target, arguments + 2, (size_t)count - 2);
    }
    return 0;
}
