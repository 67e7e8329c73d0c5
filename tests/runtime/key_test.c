#include "support/testing.h"

#include <quadlink/internal/net.h>

#include <stdio.h>
#include <sys/stat.h>

static void a_key_is_private_and_never_overwritten(void **state) {
    (void)state;
    ql_key key, other, read;
    assert_ok(ql_key_generate(&key));
    assert_ok(ql_key_generate(&other));
    assert_string_not_equal(key.secret_key, other.secret_key);
    assert_ok(ql_key_write(&key, "key"));
    assert_fails(ql_key_write(&other, "key"), QL_INVALID, "never overwrites");
    assert_ok(ql_key_read("key", &read));
    assert_memory_equal(&read, &key, sizeof key);
    assert_int_equal(chmod("key", 0640), 0);
    assert_fails(ql_key_read("key", &read), QL_INVALID, "run chmod 600 key");
    assert_fails(ql_key_read("absent", &read), QL_INVALID, "absent: cannot read");
    assert_fails(ql_key_write(&key, "absent/key"), QL_SYSTEM, "absent/key: cannot write");
}

static ql_status read_saved(const char *start, const char *public_key, const char *line_end,
                            const char *secret_key, const char *end, ql_key *key) {
    char text[256];
    snprintf(text, sizeof text, "%squadlink-key%spublic %s%ssecret %s%s", start, line_end, public_key,
             line_end, secret_key, end);
    write_text_file("saved", text);
    assert_int_equal(chmod("saved", 0600), 0);
    return ql_key_read("saved", key);
}

static void an_editor_does_no_harm_but_damage_is_found(void **state) {
    (void)state;
    ql_key key, other, read;
    assert_ok(ql_key_generate(&key));
    assert_ok(ql_key_generate(&other));
    assert_ok(read_saved("", key.public_key, "\n", key.secret_key, "", &read));
    assert_ok(read_saved("\xef\xbb\xbf", key.public_key, " \r\n", key.secret_key, "\r\n\r\n", &read));
    assert_memory_equal(&read, &key, sizeof key);
    const char *secrets[] = {other.secret_key, key.secret_key + 1, "",
                             "########################################"};
    for (size_t i = 0; i < sizeof secrets / sizeof *secrets; i++)
        assert_fails(read_saved("", key.public_key, "\n", secrets[i], "\n", &read), QL_INVALID,
                     "not a whole");
    assert_fails(read_saved("", key.public_key, "\n", key.secret_key, "x", &read), QL_INVALID, "not a whole");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(a_key_is_private_and_never_overwritten),
                                       scratch_test(an_editor_does_no_harm_but_damage_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
