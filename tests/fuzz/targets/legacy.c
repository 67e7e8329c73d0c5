/* The file from which a later root learns a run's key and hosts. A recipe has a line of addresses for each
 * host.
 */
#include "harness.h"

#include <quadlink/internal/launch.h>

static void put_all(const ql_legacy *legacy, ql_writer *out) {
    ql_legacy_put(legacy, out);
    for (size_t i = 0; i < legacy->hosts.count; i++)
        ql_legacy_put_host(legacy->hosts.items[i], out);
}

static void grow(ql_reader recipe, ql_writer *seeds) {
    ql_writer text = {0}, seed = {0};
    ql_put_raw(&text, recipe.at, ql_reader_left(&recipe));
    ql_put_u8(&text, 0);
    ql_legacy legacy = {1, 2, .placement = {2, "lab1,lab2", .listen = "tcp://*:7400"}};
    for (char *rest = (char *)text.data, *line; (line = strsep(&rest, "\n")) && *line;)
        CHECK_OK(ql_list_append(&legacy.hosts, (ql_known_host){legacy.hosts.count + 1, .addresses = line}));
    put_all(&legacy, &seed);
    ql_put_bytes(seeds, seed.data, seed.size);
    ql_list_free(&legacy.hosts);
    ql_writer_free(&seed);
    ql_writer_free(&text);
}

/* Whatever is accepted is written again as it reads. */
static bool run(ql_reader input) {
    ql_legacy first, second;
    bool is_sound = accepted(ql_legacy_get(&input, &first));
    if (is_sound) {
        CHECK(first.run && strchr(first.placement.listen, ':') && first.placement.hosts <= QL_HOST_LIMIT);
        ql_writer once = {0}, twice = {0};
        put_all(&first, &once);
        ql_reader again = contents_of(&once);
        CHECK_OK(ql_legacy_get(&again, &second));
        put_all(&second, &twice);
        CHECK(same_bytes(&once, &twice));
        ql_list_free(&second.hosts);
        ql_writer_free(&once);
        ql_writer_free(&twice);
    }
    ql_list_free(&first.hosts);
    return is_sound;
}

const fuzz_target fuzz_legacy = {"legacy", run, .is_text = false, .grow = grow};
