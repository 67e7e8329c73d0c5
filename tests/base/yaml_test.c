#include "support/testing.h"

#include <quadlink/internal/yaml.h>

static ql_yaml *parse(const char *text) {
    ql_yaml *root = NULL;
    assert_ok(ql_yaml_parse("flag", text, strlen(text), &root));
    return root;
}

/* Frees the tree. */
static void assert_emits(ql_yaml *root, const char *expected) {
    ql_writer out = {0};
    assert_ok(ql_yaml_emit(root, &out));
    assert_string_equal(out.data, expected);
    ql_writer_free(&out);
    ql_yaml_free(root);
}

static void assert_refused(const char *text, const char *message) {
    ql_yaml *root = NULL;
    write_text_file("job.yaml", text);
    assert_fails(ql_yaml_load("job.yaml", &root), QL_INVALID, message);
    assert_null(root);
}

static void files_read_alike_however_they_were_saved(void **state) {
    (void)state;
    const char *const texts[] = {"a: N\nb: [1, '2']\n", "\ufeffa: N\r\nb: [1, \"2\"]\r\n",
                                 "a: N\rb: [1, '2']", "---\na:\tN  # note\nb:\n- 1\n- '2'\n---\n",
                                 "{\"a\": N, b: [1, '2',]}"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        ql_yaml *root = NULL;
        write_text_file("job.yaml", texts[i]);
        assert_ok(ql_yaml_load("job.yaml", &root));
        root->keys[0]->quoted = false;
        assert_emits(root, "a: N\nb: [1, \"2\"]\n");
    }
    assert_emits(parse("# nothing\n"), "{}\n");
    assert_emits(parse("---\n"), "{}\n");
}

static void slips_are_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"a:\n\tb: 1\n", "job.yaml:2:2: this line is indented with a tab"},
        {"a:\n  b: 1\n\tc: 1\n", "job.yaml:3:2: this line is indented with a tab"},
        {"a: 1\r\n\t\r\nb: 1\r\n", "job.yaml:2:2: this line is indented with a tab"},
        {"a: “x”\n", "job.yaml:1:4: curly quotes"},
        {"a: “x: y”\n", "curly quotes"},
        {"a:\n\u00a0\u00a0b: 1\n", "job.yaml:2:1: a no-break space"},
        {"a: 1\nsize:256\nb: 2\n", "job.yaml:2:1: a space must follow the colon; write \"size: 256\""},
        {"a:\n  size:256\n\n  b: 2\n", "job.yaml:2:3: a space must follow the colon"},
        {"a: {real:[0, 1]}\n", "a space must follow the colon"},
        {"a: 1\nb = 2\n", "job.yaml:2:1: a key takes a colon"},
        {"a: 1\n---\nb: 2\n", "job.yaml:2:1: a second document"},
        {"a: 1\nb: 2\n'a': 3\n", "job.yaml:3:1: the key \"a\" is repeated from line 1"},
        {"a: 1\nb: caf\xe9 noir\n", "job.yaml:2:8: this is not plain UTF-8"},
        {"a: \"x\nb: 2\n", "job.yaml:1:4: found unexpected end of stream; a closing quote is missing"},
        {"a: [1, 2\nb: 2\n", "begins on line 1; a comma or a closing bracket"},
        {"a: echo b: c\n", "in quotes"},
        {"a: \"x\\0y\"\n", "zero byte"},
        {"a: !x y\n", "tags are not supported"},
        {"#\r%TAG !a! b\r---\ra: 1", "remove the %TAG lines"},
        {"[a]: 1\n", "a key must be a name"},
        {"a: &x [*x]\n", "*x refers to no finished anchor"},
        {"a: &x {b: 1}\nc: {<<: *x}\n", "merging with <<"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void limits_count_aliases_as_expanded(void **state) {
    (void)state;
    assert_emits(parse("a: &x [1]\nb: *x\nc: &x 2\nd: *x\n"), "a: [1]\nb: [1]\nc: 2\nd: 2\n");

    ql_writer bomb = {0}, ladder = {0};
    ql_put_format(&bomb, "k0: &k0 []\n");
    ql_put_format(&ladder, "k0: &k0 []\n");
    for (int i = 0; i < 31; i++) {
        ql_put_format(&bomb, "k%d: &k%d [*k%d, *k%d, *k%d]\n", i + 1, i + 1, i, i, i);
        ql_yaml_free(parse(ql_writer_text(&ladder)));
        ql_put_format(&ladder, "k%d: &k%d [*k%d]\n", i + 1, i + 1, i);
    }
    assert_refused(ql_writer_text(&bomb), "aliases expanded, this is larger than the limit of 1 MiB");
    assert_refused(ql_writer_text(&ladder), "limit of 32 levels");
    ql_writer_free(&bomb);
    ql_writer_free(&ladder);

    static char text[(1 << 20) + 2];
    memset(text, '[', 1 << 20);
    assert_refused(text, "job.yaml:1:33: the nesting is deeper than the limit of 32 levels");
    text[1 << 20] = '[';
    assert_refused(text, "limit of 1 MiB");
}

static void a_map_may_fill_the_whole_limit(void **state) {
    (void)state;
    ql_writer text = {0};
    for (int i = 0; i < 60000; i++)
        ql_put_format(&text, "k%d: &a%x\n", i, i);
    ql_yaml *root = parse(ql_writer_text(&text));
    assert_int_equal(root->count, 60000);
    assert_int_equal(ql_yaml_get(root, "k59999")->line, 60000);
    ql_yaml_free(root);
    ql_writer_free(&text);
}

static void paths_are_put_defaulted_and_removed(void **state) {
    (void)state;
    ql_yaml *root = parse("a:\nb: {c: 1, d: 2}\n");
    assert_ok(ql_yaml_put(root, "a.x.y", parse("[1, 2]")));
    assert_ok(ql_yaml_put_text(root, "b.c", "x: #y"));
    assert_ok(ql_yaml_default(root, "b.c", "%d", 7));
    assert_ok(ql_yaml_default(root, "e.f", "%g", 0.5));
    assert_fails(ql_yaml_put(root, "b.d.e", parse("1")), QL_INVALID,
                 "flag: cannot set b.d.e, because b.d is not");
    assert_fails(ql_yaml_put(root, "b..e", parse("1")), QL_INVALID, "is not a key");
    assert_fails(
        ql_yaml_put_text(root, "z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z.z", "1"),
        QL_INVALID, "32 levels");
    ql_yaml_remove(root, "b.d");
    ql_yaml_remove(root, "no.such");
    ql_yaml *copy = ql_yaml_copy(root);
    ql_yaml_free(root);
    assert_fails(ql_yaml_fail(ql_yaml_get(copy, "b"), "bad %d", 1), QL_INVALID, "flag:2:4: bad 1");
    assert_emits(copy, "a:\n  x:\n    y: [1, 2]\nb:\n  c: 'x: #y'\ne:\n  f: 0.5\n");
}

static void any_text_survives_being_stored(void **state) {
    (void)state;
    const char *const texts[] = {"",     " a ",   "a\nb\r\n", "- x", "*x",   "“x”",
                                 "é\t😀", "'\"\\", "---",      "[",   "\x01", "a\n%TAG"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        ql_yaml *root = parse("");
        ql_writer out = {0};
        assert_ok(ql_yaml_put_text(root, "a", texts[i]));
        assert_ok(ql_yaml_emit(root, &out));
        ql_yaml_replace(root, parse(ql_writer_text(&out)));
        assert_string_equal(ql_yaml_get(root, "a")->text, texts[i]);
        ql_yaml_free(root);
        ql_writer_free(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(files_read_alike_however_they_were_saved),
        scratch_test(slips_are_named),
        scratch_test(limits_count_aliases_as_expanded),
        cmocka_unit_test(a_map_may_fill_the_whole_limit),
        cmocka_unit_test(paths_are_put_defaulted_and_removed),
        cmocka_unit_test(any_text_survives_being_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
