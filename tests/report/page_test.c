#include "page/frame.h"
#include "support/testing.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static void text_is_escaped_cleaned_and_cut_between_characters(void **state) {
    (void)state;
    ql_page page = {0};
    ql_markup_text(&page, "<a href='x' b=\"&\">\x1b\xff\xe2\x80\xaeé|", 100);
    ql_markup_text(&page, "ééé", 3);
    assert_string_equal(page.html.data,
                        "&#60;a href=&#39;x&#39; b=&#34;&#38;&#34;&#62;\uFFFD\uFFFD\uFFFDé|éé…");
    ql_page_discard(&page);
}

static void assert_ticks(ql_chart_axis axis, double low, double high, const char *expected) {
    ql_scale scale = ql_scale_of(axis, low, high, 6);
    ql_writer texts = {0};
    for (size_t i = 0; i < scale.tick_count; i++)
        ql_put_format(&texts, "%s ", scale.texts[i].text);
    ql_put_format(&texts, "%s", scale.unit ? scale.unit : "");
    assert_string_equal(texts.data, expected);
    ql_writer_free(&texts);
}

static void ticks_are_round(void **state) {
    (void)state;
    assert_ticks((ql_chart_axis){0}, -0.31, 0.62, "-0.2 0 0.2 0.4 0.6 ");
    assert_ticks((ql_chart_axis){.from_zero = true}, 100, 15000, "0 5k 10k 15k ");
    assert_ticks((ql_chart_axis){.whole = true}, 1, 3, "1 2 3 ");
    assert_ticks((ql_chart_axis){.log = true}, 1, 16, "1 2 5 10 ");
    assert_ticks((ql_chart_axis){.log = true}, 1e-9, 2000, "1e-09 1e-06 0.001 1 1k ");
    assert_ticks((ql_chart_axis){.duration = true}, 0, 36000, "0 2 4 6 8 10 hours");
}

static void any_range_has_distinct_ticks_in_order(void **state) {
    (void)state;
    static const double ends[] = {-DBL_MAX,        -1,       0,   DBL_TRUE_MIN, 1e-200, 1,
                                  1 + DBL_EPSILON, 1 + 1e-9, 9.9, 1e15,         DBL_MAX};
    enum { COUNT = sizeof ends / sizeof *ends };
    for (int log = 0; log < 2; log++)
        for (int low = log ? 3 : 0; low < COUNT; low++)
            for (int high = low; high < COUNT; high++) {
                ql_scale scale = ql_scale_of((ql_chart_axis){.log = log}, ends[low], ends[high], 6);
                if (scale.tick_count == 0)
                    fail_msg("no tick from %g to %g, log %d", ends[low], ends[high], log);
                for (size_t i = 1; i < scale.tick_count; i++) {
                    assert_string_not_equal(scale.texts[i].text, scale.texts[i - 1].text);
                    assert_true(ql_scale_place(&scale, scale.ticks[i]) >
                                ql_scale_place(&scale, scale.ticks[i - 1]));
                }
            }
}

static void a_long_line_is_small_and_keeps_its_spike(void **state) {
    (void)state;
    enum { COUNT = 100001 };
    double *x = calloc(COUNT, sizeof *x), *y = calloc(COUNT, sizeof *y);
    for (int i = 0; i < COUNT; i++)
        x[i] = i;
    y[50001] = 1;
    y[7] = NAN;
    ql_page page = {0};
    ql_page_plot(&page,
                 &(ql_plot){.series = &(ql_series){.count = COUNT, .x = x, .y = y}, .series_count = 1});
    assert_contains(ql_writer_text(&page.html), "L2000 4000V0V4000V4000L2004 4000");
    assert_in_range(page.html.size, 1, 20000);
    ql_page_discard(&page);
    free(x);
    free(y);
}

static void crowded_lanes_are_shaded_by_how_busy_they_were(void **state) {
    (void)state;
    static const ql_legend_entry kinds[] = {{"one", QL_BLUE}, {"other", QL_RED}};
    ql_lanes *lanes = ql_lanes_new(2, 10000);
    for (int second = 0; second < 10000; second++) {
        ql_lanes_add(lanes, 0, second, second + 1, second >= 2500 ? QL_RED : QL_BLUE, QL_NO_KEY);
        ql_lanes_add(lanes, 1, second, second + 0.5, QL_BLUE, QL_NO_KEY);
    }
    ql_page page = {0};
    ql_page_lanes(&page, "", lanes, kinds, 2);
    assert_contains(ql_writer_text(&page.html), "\"blue\" opacity=\"100%\" d=\"M0 200H1000v1600H0z\"");
    assert_contains(ql_writer_text(&page.html), "\"red\" opacity=\"100%\" d=\"M1000 200H4000v1600H1000z\"");
    assert_contains(ql_writer_text(&page.html), "\"blue\" opacity=\"50%\" d=\"M0 2200H4000v1600H0z\"");
    ql_page_discard(&page);
    ql_lanes_free(lanes);
}

static void lanes_that_grew_are_drawn_as_if_they_had_been_that_large(void **state) {
    (void)state;
    enum { LANES = 256, BARS = 20 };
    ql_page pages[2] = {0};
    for (int grows = 0; grows < 2; grows++) {
        ql_lanes *lanes = grows ? ql_lanes_new(1, 25) : ql_lanes_new(LANES, 1600);
        for (size_t lane = 0; lane < LANES; lane++)
            for (size_t bar = 0; bar <= lane * BARS / LANES; bar++)
                ql_lanes_add(lanes, lane, 80.0 * (double)bar, 80.0 * (double)(bar + 1),
                             bar % 3 ? QL_BLUE : QL_RED, QL_NO_KEY);
        ql_page_lanes(&pages[grows], "", lanes, NULL, 0);
        ql_lanes_free(lanes);
    }
    assert_contains(ql_writer_text(&pages[0].html), "\"red\" opacity=\"100%\" d=\"M0 ");
    assert_string_equal(pages[0].html.data, pages[1].html.data);
    ql_page_discard(&pages[0]);
    ql_page_discard(&pages[1]);
}

static void an_axis_leaves_out_penalties_in_either_direction(void **state) {
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        double values[] = {1e9, 14, 1e9 + 3, NAN, 20, 1e9, 15, 1e9 + 1, 1e9};
        for (size_t i = 0; i < 9; i++)
            values[i] *= sign;
        ql_chart_axis axis = ql_chart_axis_for("", sign < 0, values, 9, 1);
        assert_true(sign * (sign < 0 ? axis.most : axis.least) == 14 && !axis.log);
        assert_in_range(sign * (sign < 0 ? axis.least : axis.most), 20, 22);
    }
    ql_chart_axis wide = ql_chart_axis_for("", false, (double[]){40, 1e-20, 3}, 3, 1);
    assert_true(wide.log && wide.least == 1e-20 && wide.most == 40);
}

static void data_cannot_end_its_script(void **state) {
    (void)state;
    ql_page page = {0};
    ql_page_data_text(&page, "1.5</script>\"\\\n\xff", 100);
    assert_string_equal(page.html.data, "\"1.5\\u003c/script\\u003e\\u0022\\u005c\\u000a\uFFFD\"");
    ql_page_discard(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_escaped_cleaned_and_cut_between_characters),
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(any_range_has_distinct_ticks_in_order),
        cmocka_unit_test(a_long_line_is_small_and_keeps_its_spike),
        cmocka_unit_test(crowded_lanes_are_shaded_by_how_busy_they_were),
        cmocka_unit_test(lanes_that_grew_are_drawn_as_if_they_had_been_that_large),
        cmocka_unit_test(an_axis_leaves_out_penalties_in_either_direction),
        cmocka_unit_test(data_cannot_end_its_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
