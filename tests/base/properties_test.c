/* Whatever is written in bytes or as YAML reads back as it was. */
#include "support/property.h"

#include <quadlink/internal/yaml.h>

#include <stdlib.h>

typedef enum { U8, U32, U64, PADDING, BYTES, TEXT, FIELD_KINDS } field_kind;
enum { MOST_FIELDS = 30, LONGEST_FIELD = 600 };

typedef struct {
    uint64_t number;
    size_t size;
    field_kind kind;
    char bytes[LONGEST_FIELD + 1];
} field;

static void put_random_field(dice *rolls, field *made, ql_writer *out) {
    *made = (field){.kind = (field_kind)roll_between(rolls, 0, FIELD_KINDS - 1)};
    made->number = roll(rolls);
    made->size = (size_t)roll_size(rolls, 0, LONGEST_FIELD);
    for (size_t i = 0; i < made->size; i++)
        made->bytes[i] = (char)roll_between(rolls, made->kind == TEXT, UINT8_MAX);
    switch (made->kind) {
    case U8:
        ql_put_u8(out, (uint8_t)made->number);
        break;
    case U32:
        ql_put_u32(out, (uint32_t)made->number);
        break;
    case U64:
        ql_put_u64(out, made->number);
        break;
    case PADDING:
        ql_put_padding(out, (size_t)1 << made->number % 7);
        assert_int_equal(out->size % ((size_t)1 << made->number % 7), 0);
        break;
    case BYTES:
        ql_put_bytes(out, made->bytes, made->size);
        break;
    default:
        ql_put_text(out, made->bytes);
    }
}

static bool reads_as(ql_reader *in, const field *wanted) {
    size_t size = 0;
    const void *bytes = NULL;
    switch (wanted->kind) {
    case U8:
        return ql_get_u8(in) == (uint8_t)wanted->number;
    case U32:
        return ql_get_u32(in) == (uint32_t)wanted->number;
    case U64:
        return ql_get_u64(in) == wanted->number;
    case PADDING:
        ql_get_padding(in, (size_t)1 << wanted->number % 7);
        return true;
    case BYTES:
        bytes = ql_get_bytes(in, &size);
        return bytes && size == wanted->size && memcmp(bytes, wanted->bytes, size) == 0;
    default:
        return strcmp(ql_get_text(in), wanted->bytes) == 0;
    }
}

static void a_record_reads_back_and_a_cut_one_fails(dice *rolls) {
    static field fields[MOST_FIELDS];
    int count = roll_between(rolls, 1, MOST_FIELDS);
    ql_writer out = {0};
    ql_put_u8(&out, 1);
    for (int i = 0; i < count; i++)
        put_random_field(rolls, &fields[i], &out);
    for (int cut = 0; cut < 2; cut++) {
        /* A copy of the exact size lets a sanitizer see a read past the end. */
        size_t size = cut ? (size_t)roll_between(rolls, 0, (int)out.size - 1) : out.size;
        void *copy = size ? memcpy(malloc(size), out.data, size) : NULL;
        ql_reader in = ql_reader_of(copy, size);
        ql_get_u8(&in);
        for (int i = 0; i < count; i++)
            assert_true(reads_as(&in, &fields[i]) || in.failed);
        assert_int_equal(in.failed, cut);
        assert_true(cut || ql_reader_left(&in) == 0);
        free(copy);
    }
    ql_writer_free(&out);
}

static ql_yaml *parse(const ql_writer *text) {
    ql_yaml *root = NULL;
    if (ql_yaml_parse("text", ql_writer_text(text), text->size, &root) != QL_OK)
        fail_msg("%s in:\n%s", ql_error_text(), text->data);
    return root;
}

/* In double quotes, from the pieces that mean something to YAML. */
static void put_awkward_text(dice *rolls, int number, ql_writer *out) {
    static const char *const pieces[] = {
        "a",   "1",   " ",   ": ",   ":", "#",   " #",  "- ",    "?",       ",",       "[",    "]",
        "{",   "}",   "&",   "*",    "!", "|",   ">",   "%",     "@",       "'",       "\\\"", "\\\\",
        "\\n", "\\r", "\\t", "null", "~", "---", "...", "\\x01", "\\u0085", "\\uFEFF", "é",    "😀"};
    ql_put_format(out, "\"");
    for (int count = roll_size(rolls, 0, 150); count > 0; count--)
        ql_put_format(out, "%s", roll_among(rolls, pieces));
    ql_put_format(out, number < 0 ? "\"" : "_%d\"", number);
}

static void put_random_node(dice *rolls, int levels, ql_writer *out) {
    static const char *const words[] = {"1", "-2.5e3", "a b", "tree:4", "null", "x.csv", "é", "a#b"};
    int kind = levels ? roll_between(rolls, 0, 3) : roll_between(rolls, 0, 1);
    if (kind == 0) {
        ql_put_format(out, "%s", roll_among(rolls, words));
    } else if (kind == 1) {
        put_awkward_text(rolls, -1, out);
    } else {
        bool is_map = kind == 2;
        ql_put_format(out, is_map ? "{" : "[");
        for (int i = roll_between(rolls, 0, 4); i > 0; i--) {
            if (is_map) {
                ql_put_format(out, "? ");
                put_awkward_text(rolls, i, out);
                ql_put_format(out, " : ");
            }
            put_random_node(rolls, levels - 1, out);
            ql_put_format(out, i > 1 ? ", " : " ");
        }
        ql_put_format(out, is_map ? "}" : "]");
    }
}

static void assert_same_tree(const ql_yaml *node, const ql_yaml *other) {
    assert_int_equal(node->kind, other->kind);
    assert_int_equal(node->count, other->count);
    if (node->kind == QL_YAML_SCALAR) {
        assert_string_equal(node->text, other->text);
        assert_int_equal(node->quoted, other->quoted);
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == QL_YAML_MAP)
            assert_same_tree(node->keys[i], other->keys[i]);
        assert_same_tree(node->items[i], other->items[i]);
    }
}

static void a_document_survives_being_copied_and_stored(dice *rolls) {
    ql_writer typed = {0}, stored = {0};
    ql_put_format(&typed, "top: ");
    put_random_node(rolls, 4, &typed);
    ql_yaml *first = parse(&typed), *copy = ql_yaml_copy(first);
    assert_ok(ql_yaml_emit(copy, &stored));
    ql_yaml *second = parse(&stored);
    assert_same_tree(first, second);
    ql_yaml_free(first);
    ql_yaml_free(copy);
    ql_yaml_free(second);
    ql_writer_free(&typed);
    ql_writer_free(&stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(a_record_reads_back_and_a_cut_one_fails, 1000),
        property_test(a_document_survives_being_copied_and_stored, 1000),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
