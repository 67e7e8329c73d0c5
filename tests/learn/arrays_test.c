/* What the kernels' doors let through, and what they refuse. */
#include "network/arrays.h"
#include "network/evaluator.h"
#include "support/testing.h"

enum { ROWS = 70, COLUMNS = 5, CELLS = ROWS * COLUMNS };

static ql_layer layer = {2, 1, QL_LINEAR};
static const ql_network network = {&layer, 1};
static const float weights[] = {10, 1, 0.5F};

static gsl_matrix_float part(gsl_matrix_float whole, size_t row, size_t column, size_t rows, size_t columns) {
    return gsl_matrix_float_submatrix(&whole, row, column, rows, columns).matrix;
}

static void predict_from_some_columns_of_a_matrix_into_another(void **state) {
    (void)state;
    float cells[CELLS];
    for (size_t i = 0; i < CELLS; i++)
        cells[i] = (float)i;
    gsl_matrix_float whole = ql_matrix_of(cells, ROWS, COLUMNS);
    gsl_matrix_float inputs = part(whole, 0, 1, ROWS, 2), outputs = part(whole, 0, 3, ROWS, 1);
    assert_ok(ql_network_predict(&network, weights, &inputs, &outputs));
    for (size_t i = 0; i < CELLS; i++)
        assert_true(cells[i] == (i % COLUMNS == 3 ? (float)(10 * (i - 2) + i - 1) + 0.5F : (float)i));

    inputs = ql_matrix_of(NULL, 0, 2);
    outputs = ql_matrix_of(NULL, 0, 1);
    assert_ok(ql_network_predict(&network, weights, &inputs, &outputs));
}

static void refuse_to_predict_with_wrong_shapes_or_aliases(void **state) {
    (void)state;
    float cells[CELLS] = {0};
    gsl_matrix_float whole = ql_matrix_of(cells, ROWS, COLUMNS);
    gsl_matrix_float inputs = part(whole, 0, 0, 9, 2), outputs = part(whole, 9, 0, 9, 1);
    gsl_matrix_float too_few = part(whole, 9, 0, 8, 1), aliased = part(whole, 8, 1, 9, 1), folded = inputs;
    folded.tda = 1;
    assert_fails(ql_network_predict(&network, weights, &whole, &outputs), QL_MISUSE, "inputs are 70 by 5");
    assert_fails(ql_network_predict(&network, weights, &inputs, &too_few), QL_MISUSE, "should be 9 by 1");
    assert_fails(ql_network_predict(&network, weights, &folded, &outputs), QL_MISUSE, "lie 1 apart");
    assert_fails(ql_network_predict(&network, weights, &inputs, &aliased), QL_MISUSE, "overlap the inputs");
    assert_fails(ql_network_predict(&network, outputs.data - 2, &inputs, &outputs), QL_MISUSE, "the weights");
    assert_fails(ql_network_predict(&network, NULL, &inputs, &outputs), QL_MISUSE, "NULL");
    ql_network broken = {(ql_layer[]){{2, 3, QL_RELU}, {4, 1, QL_LINEAR}}, 2};
    assert_fails(ql_network_predict(&broken, weights, &inputs, &outputs), QL_MISUSE, "layer 2 takes 4");
}

static unsigned cells_of(const gsl_matrix_float *view, const float *base) {
    unsigned cells = 0;
    for (size_t row = 0; row < view->size1; row++)
        for (size_t column = 0; column < view->size2; column++)
            cells |= 1U << (gsl_matrix_float_const_ptr(view, row, column) - base);
    return cells;
}

static void know_exactly_which_views_of_a_matrix_overlap(void **state) {
    (void)state;
    enum { STRIDE = 4, STARTS = 12, HEIGHTS = 3, VIEWS = STARTS * HEIGHTS * STRIDE };
    float cells[32] = {0};
    gsl_matrix_float views[VIEWS];
    for (size_t i = 0; i < VIEWS; i++)
        views[i] = gsl_matrix_float_view_array_with_tda(cells + i % STARTS, 1 + i / STARTS % HEIGHTS,
                                                        1 + i / STARTS / HEIGHTS, STRIDE)
                       .matrix;
    for (size_t a = 0; a < VIEWS; a++)
        for (size_t b = 0; b < VIEWS; b++)
            assert_int_equal(ql_matrices_overlap(&views[a], &views[b]),
                             (cells_of(&views[a], cells) & cells_of(&views[b], cells)) != 0);
}

static void check_the_rows_to_pack_and_the_place_of_a_gradient(void **state) {
    (void)state;
    ql_patterns patterns = {3, (float[]){1, 2, 3, 4, 5, 6}, (float[]){7, 8, 9}};
    gsl_vector_uint order = gsl_vector_uint_view_array((unsigned[]){2, 0, 3}, 3).vector;
    ql_blocks blocks;
    assert_fails(ql_blocks_pack(&patterns, 2, 1, &order, &blocks), QL_MISUSE, "no row 3");
    assert_fails(ql_blocks_pack(&(ql_patterns){3, patterns.inputs, NULL}, 2, 1, NULL, &blocks), QL_MISUSE,
                 "targets");
    order.size = 2;
    assert_ok(ql_blocks_pack(&patterns, 2, 1, &order, &blocks));
    ql_block block = ql_block_at(&blocks, 0);
    assert_true(block.rows == 2 && block.inputs[0] == 5 && block.inputs[block.width + 1] == 2);
    assert_true(block.targets[0] == 9 && block.targets[1] == 7 && block.targets[2] == 0);

    ql_evaluator evaluator;
    ql_score score;
    float both[6] = {0};
    assert_ok(ql_evaluator_open(&evaluator, &network, QL_SQUARED_ERROR, false));
    assert_fails(ql_evaluator_gradient(&evaluator, &blocks, both, both + 2, &score), QL_MISUSE,
                 "the weights");
    assert_fails(ql_evaluator_gradient(&evaluator, &blocks, both, blocks.cells, &score), QL_MISUSE,
                 "patterns");
    assert_ok(ql_evaluator_gradient(&evaluator, &blocks, both, both + 3, &score));
    ql_evaluator_close(&evaluator);
    ql_blocks_clear(&blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predict_from_some_columns_of_a_matrix_into_another),
        cmocka_unit_test(refuse_to_predict_with_wrong_shapes_or_aliases),
        cmocka_unit_test(know_exactly_which_views_of_a_matrix_overlap),
        cmocka_unit_test(check_the_rows_to_pack_and_the_place_of_a_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
