/* A template, a pattern and a program's output. A template that is accepted can be filled, and what a pattern
 * finds does not depend on how the pipe cuts the output up. */
#include "harness.h"

#include "deck/scan.h"
#include "deck/template.h"

#include <quadlink/internal/blob.h>

static const ql_space *the_space(void) {
    static const char text[] =
        "{w: {real: [-1e9, 1e9]}, x: {integer: [-9, 9], count: 3}, on: {boolean: true}, s: {sequence: ACGT, "
        "length: [2, 4]}, c: {choice: [a, '{{w}}']}, n: {choice: [1, 2.5]}, g: {real: [0, 1], when: on}}";
    static ql_yaml *document;
    static ql_space *space;
    if (!space) {
        CHECK_OK(ql_yaml_parse("parameters", text, strlen(text), &document));
        CHECK_OK(ql_space_read(document, &space));
    }
    return space;
}

static bool fill(ql_reader text) {
    const ql_space *space = the_space();
    size_t size = ql_reader_left(&text);
    ql_template template = {0};
    bool used = accepted(ql_template_parse(&template, "deck.in", (const char *)text.at, size, space));
    ql_blob *genome = ql_blob_new(ql_space_genome_size(space));
    CHECK(genome);
    ql_random random;
    ql_random_start(&random, size, 0, 0, QL_RANDOM_PROGRAM);
    ql_space_draw(space, &random, genome->data);
    ql_writer filled = {0};
    CHECK(!used || ql_template_fill(&template, &(ql_filling){genome->data, 1, 2}, &filled) == QL_OK);
    if (size > 0 && !memmem(text.at, size, "{{", 2) && !memmem(text.at, size, "{\0{", 3))
        CHECK(used && filled.size == size && memcmp(filled.data, text.at, size) == 0);
    ql_writer_free(&filled);
    ql_blob_release(genome);
    ql_template_clear(&template);
    return used;
}

static bool match(ql_reader text, ql_reader output) {
    char *source = strndup((const char *)text.at, ql_reader_left(&text));
    CHECK(source);
    source[strcspn(source, "\n")] = '\0';
    ql_pattern *pattern = NULL;
    bool used = accepted(ql_pattern_new(source, &pattern));
    free(source);
    if (!used)
        return false;
    ql_scan whole = {.pattern = pattern}, pieces = whole;
    ql_scan_add(&whole, (const char *)output.at, ql_reader_left(&output));
    while (ql_reader_left(&output) > 0)
        ql_scan_add(&pieces, ql_get_raw(&output, 1), 1);
    CHECK(ql_scan_finish(&whole) == ql_scan_finish(&pieces));
    CHECK(whole.matched == pieces.matched && same_bytes(&whole.value, &pieces.value));
    used = whole.matched;
    ql_scan_clear(&whole);
    ql_scan_clear(&pieces);
    ql_pattern_free(pattern);
    return used;
}

static bool run(ql_reader input) {
    bool filled = fill(next_part(&input));
    ql_reader pattern = next_part(&input);
    return match(pattern, input) && filled;
}

const fuzz_target fuzz_deck = {"deck", run, .is_text = true};
