/* A candidate as a map of parameters. Whatever is accepted is a genome of the space, and reads back the same.
 */
#include "harness.h"

#include <quadlink/internal/space.h>

#include <stdlib.h>

static const ql_space *every_type(void) {
    static const char text[] =
        "{r: {real: [-1, 1]}, g: {real: [0, 1], encoding: gray:5}, "
        "i: {integer: [1, 9], count: 2}, c: {choice: [a, b c, '1'], count: 2}, "
        "b: {bits: 3}, p: {permutation: 3}, s: {sequence: ACé, length: [1, 4]}, "
        "t: {real: [0.5, 3], step: 0.1, when: r > 0.9}, v: {values: [1, 2.2], count: 2, when: o}, "
        "o: {boolean: true, when: t < 1}}";
    static ql_yaml *parameters;
    static ql_space *space;
    if (!space) {
        CHECK_OK(ql_yaml_parse("parameters", text, strlen(text), &parameters));
        CHECK_OK(ql_space_read(parameters, &space));
    }
    return space;
}

static bool read_candidate(ql_reader text, void *genome) {
    ql_yaml *map = NULL;
    bool read = accepted(ql_yaml_parse("candidate", (const char *)text.at, ql_reader_left(&text), &map)) &&
                accepted(ql_space_read_candidate(every_type(), map, genome));
    ql_yaml_free(map);
    return read;
}

static bool run(ql_reader input) {
    size_t size = ql_space_genome_size(every_type());
    void *genome = malloc(size), *again = malloc(size);
    CHECK(genome && again);
    bool read = read_candidate(input, genome);
    if (read) {
        CHECK(ql_space_holds(every_type(), genome));
        ql_writer json = {0};
        ql_space_put_json(every_type(), genome, &json);
        CHECK(read_candidate(contents_of(&json), again) && memcmp(genome, again, size) == 0);
        ql_writer_free(&json);
    }
    free(genome);
    free(again);
    return read;
}

const fuzz_target fuzz_candidate = {"candidate", run, .is_text = true};
