/* Pieces of kept files, as a host might send them: each is a byte with its trial's id, and then the piece by
 * ql_put_bytes. The trials then end. Nothing may be written outside their folders, or be left in incoming/.
 */
#include "harness.h"

#include "journal/staging.h"

#include <quadlink/internal/kept_pieces.h>

#include <sys/stat.h>
#include <unistd.h>

static bool run(ql_reader input) {
    CHECK(mkdir("run", 0700) == 0);
    ql_staging staging;
    ql_staging_open(&staging, "run");
    bool used = true;
    while (used && ql_reader_left(&input) > 0) {
        uint8_t id = ql_get_u8(&input);
        size_t size;
        const void *piece = ql_get_bytes(&input, &size);
        used = !input.failed && accepted(ql_staging_add(&staging, id, ql_reader_of(piece, size)));
    }
    while (used && staging.staged.count > 0) {
        ql_event ending = {.trial.id = staging.staged.items[0], .trace.files = ql_reader_of("listed", 6)};
        used = accepted(ql_staging_settle(&staging, &ending));
    }
    CHECK_OK(ql_staging_sync(&staging));
    ql_staging_sweep(&staging);
    ql_staging_close(&staging);
    if (access("run/evaluations", F_OK) == 0)
        empty_folder("run/evaluations");
    rmdir("run/evaluations");
    CHECK(rmdir("run") == 0);
    return used;
}

/* A recipe is the content of a file, which two trials that share a descriptor send twice over, in turns. */
static void grow(ql_reader recipe, ql_writer *seeds) {
    ql_writer seed = {0}, piece = {0};
    for (unsigned turn = 0; turn < 4; turn++) {
        piece.size = 0;
        ql_put_u8(&piece, turn < 2 ? QL_PIECE_FIRST : QL_PIECE_LAST);
        ql_put_text(&piece, "mesh/out.vtk");
        ql_put_u64(&piece, turn < 2 ? 0 : ql_reader_left(&recipe));
        ql_put_bytes(&piece, recipe.at, ql_reader_left(&recipe));
        ql_put_u8(&seed, turn % 2 * QL_STAGING_DESCRIPTORS);
        ql_put_bytes(&seed, piece.data, piece.size);
    }
    ql_put_bytes(seeds, seed.data, seed.size);
    ql_writer_free(&seed);
    ql_writer_free(&piece);
}

const fuzz_target fuzz_pieces = {"pieces", run, .is_text = false, .grow = grow};
