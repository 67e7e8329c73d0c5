/* The records of a folder's changes, each by ql_put_bytes. They get their right digests here, so that they
 * are acted on. Nothing may be written outside the folder. */
#include "harness.h"

#include "files/changes.h"

#include <quadlink/internal/tree.h>

#include <unistd.h>
#include <xxhash.h>

static bool run(ql_reader input) {
    CHECK(mkdir("outer", 0700) == 0 && mkdir("outer/trial", 0700) == 0);
    ql_change_reader changes = {.folder = "outer/trial"};
    ql_writer record = {0};
    bool used = true;
    while (used && ql_reader_left(&input) > 0) {
        size_t size;
        const void *body = ql_get_bytes(&input, &size);
        record.size = 0;
        ql_put_u32(&record, (uint32_t)size);
        ql_put_u64(&record, XXH3_64bits(body, size));
        ql_put_raw(&record, body, size);
        used = !input.failed && accepted(ql_changes_apply(&changes, contents_of(&record)));
    }
    ql_writer_free(&record);
    ql_change_reader_clear(&changes);
    CHECK(access("outer/trial", F_OK) == 0);
    ql_tree_remove("outer/trial");
    CHECK(rmdir("outer") == 0);
    return used && changes.at_mark;
}

/* A recipe lists files. Beside them is a link that leads outside. */
static void grow(ql_reader recipe, ql_writer *seeds) {
    write_listed_files(recipe, 4);
    CHECK(symlink("..", "up") == 0);
    ql_listing before = {0}, after = {0};
    CHECK_OK(ql_listing_take(&after, "."));
    ql_writer stream = {0}, seed = {0};
    for (int removes = 0; removes < 2; removes++) {
        ql_change_writer changes = {
            .folder = ".", .before = removes ? &after : &before, .after = removes ? &before : &after};
        while (ql_changes_remain(&changes))
            CHECK_OK(ql_changes_put(&changes, &stream));
        ql_changes_put_mark(&(ql_writer){0}, &stream);
    }
    for (ql_reader in = contents_of(&stream); ql_reader_left(&in) > 0;) {
        uint32_t size = ql_get_u32(&in);
        ql_get_u64(&in);
        ql_put_bytes(&seed, ql_get_raw(&in, size), size);
    }
    ql_put_bytes(seeds, seed.data, seed.size);
    ql_listing_clear(&after);
    ql_writer_free(&stream);
    ql_writer_free(&seed);
}

const fuzz_target fuzz_changes = {"changes", run, .is_text = false, .grow = grow};
