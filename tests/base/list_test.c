#include "support/property.h"

#include <quadlink/internal/list.h>

typedef struct {
    uint64_t number;
    char tag;
} item;

static void an_empty_list_needs_no_memory(void **state) {
    (void)state;
    QL_LIST(int) list = {0};
    const int none[1] = {0};
    assert_ok(ql_list_reserve(&list, (size_t){0}));
    assert_ok(ql_list_append_all(&list, none, (size_t){0}));
    ql_list_remove(&list, 0, 0);
    assert_null(list.items);
    assert_int_equal(list.count, 0);
    ql_list_free(&list);
}

static void an_item_is_evaluated_once_and_may_come_from_the_list(void **state) {
    (void)state;
    QL_LIST(int) list = {0};
    int evaluations = 0;
    assert_ok(ql_list_append(&list, ++evaluations));
    assert_int_equal(evaluations, 1);
    for (int i = 2; i <= 1000; i++)
        assert_ok(ql_list_append(&list, list.items[list.count - 1] + 1));
    assert_int_equal(list.items[999], 1000);
    ql_list_free(&list);
    assert_true(!list.items && list.count == 0 && list.capacity == 0);
}

static void appending_grows_the_list_only_now_and_then(void **state) {
    (void)state;
    QL_LIST(size_t) list = {0};
    int growths = 0;
    for (size_t i = 0; i < 1 << 16; i++) {
        size_t before = list.capacity;
        assert_ok(ql_list_append(&list, i));
        growths += list.capacity != before;
    }
    assert_in_range(growths, 1, 17);
    ql_list_free(&list);
}

static void a_failure_leaves_the_list_as_it_was(void **state) {
    (void)state;
    QL_LIST(double) list = {0};
    assert_ok(ql_list_append(&list, 1.5));
    const double *items = list.items, more[1] = {0};
    size_t capacity = list.capacity;
    /* The count of items overflows. */
    volatile size_t too_many = SIZE_MAX;
    assert_fails(ql_list_reserve(&list, too_many), QL_NO_MEMORY, "out of memory");
    assert_fails(ql_list_append_all(&list, more, too_many), QL_NO_MEMORY, "out of memory");
    /* Only the count of bytes does. */
    too_many = SIZE_MAX / sizeof(double);
    assert_fails(ql_list_reserve(&list, too_many), QL_NO_MEMORY, "out of memory");
    assert_true(list.items == items && list.count == 1 && list.capacity == capacity);
    assert_ok(ql_list_append(&list, 2.5));
    assert_true(list.items[0] == 1.5 && list.items[1] == 2.5);
    ql_list_free(&list);
}

enum { STEPS = 60, MOST_AT_ONCE = 40 };

typedef struct {
    QL_LIST(item) list;
    item plain[STEPS * MOST_AT_ONCE];
    size_t count;
} both;

static void add_to_both(dice *rolls, both *arrays, size_t added, bool at_once) {
    item *fresh = arrays->plain + arrays->count;
    for (size_t i = 0; i < added; i++)
        fresh[i] = (item){roll(rolls), (char)roll_between(rolls, 0, 100)};
    arrays->count += added;
    if (at_once)
        assert_ok(ql_list_append_all(&arrays->list, fresh, added));
    for (size_t i = 0; !at_once && i < added; i++)
        assert_ok(ql_list_append(&arrays->list, (item){fresh[i].number, fresh[i].tag}));
}

static void remove_from_both(dice *rolls, both *arrays) {
    size_t first = (size_t)roll_between(rolls, 0, (int)arrays->count);
    size_t removed = (size_t)roll_size(rolls, 0, (int)(arrays->count - first));
    ql_list_remove(&arrays->list, first, removed);
    arrays->count -= removed;
    for (size_t i = first; i < arrays->count; i++)
        arrays->plain[i] = arrays->plain[i + removed];
}

static void a_list_holds_what_a_plain_array_would(dice *rolls) {
    both arrays = {0};
    for (int step = 0; step < STEPS; step++) {
        size_t some = (size_t)roll_size(rolls, 0, MOST_AT_ONCE);
        if (roll_one_in(rolls, 5)) {
            assert_ok(ql_list_reserve(&arrays.list, some));
            assert_true(arrays.list.capacity >= arrays.count + some);
        } else if (roll_one_in(rolls, 3)) {
            remove_from_both(rolls, &arrays);
        } else {
            add_to_both(rolls, &arrays, some, roll_one_in(rolls, 2));
        }
        assert_int_equal(arrays.list.count, arrays.count);
        assert_true(arrays.list.count <= arrays.list.capacity);
        for (size_t i = 0; i < arrays.list.count; i++)
            assert_true(arrays.list.items[i].number == arrays.plain[i].number &&
                        arrays.list.items[i].tag == arrays.plain[i].tag);
    }
    ql_list_free(&arrays.list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_list_needs_no_memory),
        cmocka_unit_test(an_item_is_evaluated_once_and_may_come_from_the_list),
        cmocka_unit_test(appending_grows_the_list_only_now_and_then),
        cmocka_unit_test(a_failure_leaves_the_list_as_it_was),
        property_test(a_list_holds_what_a_plain_array_would, 500),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
