/* Reading and predicting on several threads give what one thread gives: values, notes and errors alike. */
#include "table/pieces.h"
#include "table_fixture.h"

#include <quadlink/internal/model.h>
#include <quadlink/runtime.h>

enum { ROWS = 12000, PADDING = 190 }; /* over 16 pieces, so two rounds on two threads */

/* Labels keep first appearing, and in another order in each piece. `odd` replaces the row at `odd_row`. */
static void write_table(const char *ending, size_t odd_row, const char *odd) {
    ql_writer text = {0};
    ql_put_format(&text, "kind,x,note,y%s", ending);
    for (size_t row = 0; row < ROWS; row++) {
        if (row == odd_row)
            ql_put_format(&text, "%s%s", odd, ending);
        else if (row % 1000 == 999)
            ql_put_format(&text, ",,,%s%s", ending, ending);
        else
            ql_put_format(&text, "\"k,%zu\",%zu.5,%*s,%c%s", row * 7 % (3 + row / 500), row % 97, PADDING,
                          "a", "pqr"[row % 3], ending);
    }
    write_text_file("t.csv", ql_writer_text(&text));
    ql_writer_free(&text);
}

typedef struct {
    const ql_model *model;
    ql_writer out;
} attempt;

static void predict(void *an_attempt) {
    attempt *made = an_attempt;
    if (ql_model_predict(made->model, "t.csv", NULL, "1", &made->out, &made->out) != QL_OK)
        ql_put_format(&made->out, "%s", ql_error_text());
}

static void load(void *an_attempt) {
    attempt *made = an_attempt;
    ql_dataset *dataset;
    if (try_dataset("t.csv", "target: y", 1, &dataset) != QL_OK) {
        ql_put_format(&made->out, "%s", ql_error_text());
        return;
    }
    ql_put_format(&made->out, "%s", ql_dataset_description(dataset));
    ql_put_u8(&made->out, 0);
    ql_dataset_encode(dataset, &made->out);
    ql_dataset_free(dataset);
}

static void assert_alike(void (*body)(void *), const ql_model *model, const char *part) {
    attempt alone = {.model = model}, together = alone;
    body(&alone);
    assert_ok(ql_run(body, &together, &(ql_settings){.threads = 2}));
    assert_int_equal(alone.out.size, together.out.size);
    assert_true(memcmp(alone.out.data, together.out.data, alone.out.size) == 0);
    ql_put_u8(&together.out, 0);
    assert_contains(ql_writer_text(&together.out), part);
    ql_writer_free(&alone.out);
    ql_writer_free(&together.out);
}

static void tables_load_alike(void **state) {
    (void)state;
    const struct {
        const char *ending;
        size_t row;
        const char *odd, *said;
    } cases[] = {
        {"\r\n", ROWS - 1, "Total,9,,", "line 12012 is taken as a footer"},
        {"\r", 7000, "k,oops,a,p", "t.csv:7009: \"oops\""},
        {"\n", 7000, "k,1", "t.csv:7009: this row has 2 cells"},
        {"\n", 7000, "42,1,a,p", "11988 rows"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_table(cases[i].ending, cases[i].row, cases[i].odd);
        assert_alike(load, NULL, cases[i].said);
    }
}

static void a_quoted_cell_may_run_over_the_end_of_a_piece(void **state) {
    (void)state;
    ql_writer odd = {0};
    ql_put_format(&odd, "k,1,\"");
    while (odd.size < 3 * (size_t)QL_PIECE_BYTES)
        ql_put_format(&odd, "k,2,looks like a row,q\n");
    ql_put_format(&odd, "\",p");
    write_table("\n", 5000, ql_writer_text(&odd));
    assert_alike(load, NULL, "11988 rows");
    ql_writer_free(&odd);
}

static void predictions_are_alike(void **state) {
    (void)state;
    ql_dataset *dataset = load_table("kind,x,y\n\"k,0\",1,p\n\"k,1\",50,q\n\"k,9\",90,r\n", "target: y");
    enum { HIDDEN = 1000 }; /* so that the rows make many pieces */
    ql_network network = {(ql_layer[]){{4, HIDDEN, QL_TANH}, {HIDDEN, 3, QL_SOFTMAX}}, 2};
    static float weights[5 * HIDDEN + 3 * (HIDDEN + 1)];
    for (size_t i = 0; i < sizeof weights / sizeof *weights; i++)
        weights[i] = (float)(i * i % 23) / 110 - 0.1F;
    ql_model *model;
    assert_ok(ql_model_new(dataset, &network, weights, &model));
    write_table("\n", 7000, "k,NA,a,p");
    assert_alike(predict, model, "y,p(p),p(q),p(r)\n");
    write_table("\n", 7000, "k,oops,a,p");
    assert_alike(predict, model, "t.csv:7009: \"oops\"");
    ql_model_free(model);
    ql_dataset_free(dataset);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(tables_load_alike),
        scratch_test(a_quoted_cell_may_run_over_the_end_of_a_piece),
        scratch_test(predictions_are_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
