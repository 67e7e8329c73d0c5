#include "support/testing.h"

#include <quadlink/internal/columns.h>
#include <quadlink/internal/job.h>

#include <stdio.h>
#include <stdlib.h>

#define PLAIN "x: {real: [0.5, 3]}, n: {integer: [2, 12]}"
#define SPHERE "builtin: sphere"

/* Checks a job that starts from this table. Free the job even after a failure. */
static ql_status start(ql_job **job, const char *parameters, const char *fitness, const char *search,
                       const char *table) {
    char text[2000];
    snprintf(text, sizeof text, "parameters: {%s}\nfitness: {%s}\nsearch: {%s%s}\n", parameters, fitness,
             strstr(search, "start") ? "" : "start: known.csv, ", search);
    write_text_file("job.yaml", text);
    write_text_file("known.csv", table);
    assert_ok(ql_job_load("job.yaml", job));
    return ql_job_check(*job);
}

/* `expected` has the candidates' values parted by bars, and a semicolon after each candidate. */
static void check_start(const char *parameters, const char *fitness, const char *search, const char *table,
                        const char *expected) {
    ql_job *job;
    assert_ok(start(&job, parameters, fitness, search, table));
    const ql_space *space = job->problem->space;
    ql_writer text = {0};
    for (size_t row = 0; row < job->method->start_count; row++)
        for (size_t i = 0, count = ql_space_parameter_count(space); i < count; i++) {
            ql_space_put_text(space, i, job->method->start[row]->data, &text);
            ql_put_format(&text, i + 1 < count ? "|" : ";");
        }
    assert_string_equal((char *)text.data, expected);
    ql_writer_free(&text);
    ql_job_free(job);
}

static void tables_are_read_as_people_save_them(void **state) {
    (void)state;
    const char *const tables[] = {
        "x,n\n1.5,2\n3,12\n",
        "\xEF\xBB\xBFN;Remark;X\r\n2;good, too;1,5\r\n\r\n12,0;;3\r\n;;\r\n",
        "Known designs\n\nx\tn\n+1.5e0\t2\n3\t12",
        "x,note,n\nm/s,,-\n1.5,a,2\n3,b,12\n",
        "# x n\n1.5  2\n3 12\n1.5 2\n",
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        check_start(PLAIN, SPHERE, "", tables[i], "1.5|2;3|12;");
    check_start("x: {real: [0, 2000]}", SPHERE, "start: {file: known.csv, decimal: comma}", "x\n1,500\n",
                "1.5;");
    check_start("t: {permutation: 3}", SPHERE, "", "t,fitness\n2 0 1,5\n0 1 2,7\n", "2 0 1;0 1 2;");
    check_start("t: {permutation: 3}", SPHERE, "", "t\n2 0 1\n\"[1, 0, 2]\"\n", "2 0 1;1 0 2;");
    check_start("c: {choice: ['true', 0.50, \"'=x\"]}, s: {sequence: ACGT, length: [2, 4]}", SPHERE, "",
                "c,s\nTRUE,acgt\n0.5,GG\n'=x,TT\n", "true|ACGT;0.50|GG;'=x|TT;");
    check_start("seconds: {real: [0, 9]}", SPHERE, "",
                "id,parents,generation,node,status,seconds,seconds,fitness,seconds\n0,,0,1,ok,0.25,7,49,3\n",
                "7;");
}

static void what_we_write_is_read_back_exactly(void **state) {
    (void)state;
    const char *parameters = "=r: {real: [-1, 1], count: 3}, l: {real: [1e-9, 1e9], scale: log}, g: {real: "
                             "[-1, 1], encoding: gray:20},"
                             "n: {integer: [-1e15, 1e15], count: 2}, c: {choice: ['=1+1', 'a b; $(touch x)', "
                             "'q\",', '', ' pad ', \"two\\nlines\"]},"
                             "d: {choice: ['-a', 'b c', b], count: 4}, m: {bits: 70}, t: {permutation: 9}, "
                             "s: {sequence: '-+αβ\"', length: [1, 6]}";
    enum { ROWS = 200 };
    ql_job *job, *again;
    assert_fails(start(&job, parameters, SPHERE, "", ""), QL_INVALID, "the table is empty");
    ql_job_free(job);
    char text[1000];
    snprintf(text, sizeof text, "{parameters: {%s}, fitness: {" SPHERE "}}", parameters);
    write_text_file("plain.yaml", text);
    assert_ok(ql_job_load("plain.yaml", &job));
    assert_ok(ql_job_check(job));
    ql_writer table = {0}, scratch = {0};
    ql_blob *genomes[ROWS];
    ql_put_candidate_header(job->problem, &table);
    for (size_t i = 0; i < ROWS; i++) {
        ql_random random;
        ql_random_start(&random, 1, 0, i, QL_RANDOM_MAKE);
        genomes[i] = ql_blob_new(job->problem->genome_size);
        ql_space_draw(job->problem->space, &random, genomes[i]->data);
        ql_put_u8(&table, '\n');
        ql_put_candidate_cells(job->problem, &(ql_scored){.genome = genomes[i], .values = &(double){1}},
                               &scratch, &table);
    }
    ql_put_format(&table, "\n");
    assert_ok(start(&again, parameters, SPHERE, "", (char *)table.data));
    assert_int_equal(again->method->start_count, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        assert_memory_equal(again->method->start[i]->data, genomes[i]->data, genomes[i]->size);
        ql_blob_release(genomes[i]);
    }
    ql_writer_free(&table);
    ql_writer_free(&scratch);
    ql_job_free(again);
    ql_job_free(job);
}

static void bad_rows_are_refused_with_their_row_and_parameter(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {PLAIN, "x,n\n1,2\n3.01,4\n",
         "known.csv:3: row 2, parameter \"x\": 3.01 is outside the range [0.5, 3]"},
        {PLAIN, "x,n\n1,2\n1,3\n1,13\n", "row 3, parameter \"n\": 13 is outside the range [2, 12]"},
        {PLAIN, "x,n\n1,2.5\n", "2.5 is not a whole number"},
        {PLAIN, "x,n\nnan,2\n", "\"nan\" is not a number"},
        {PLAIN, "x,n\n\x1b[2J,2\n", "\"?[2J\" is not a number"},
        {PLAIN, "x,n\n,2\n", "the cell is empty"},
        {PLAIN, "x,m\n1,2\n", "known.csv:1: the header has no column \"n\""},
        {PLAIN, "x,n,x\n1,2,3\n", "columns 1 and 3 are both named \"x\""},
        {PLAIN, "1,2\n2,3\n", "no row names a column \"x\""},
        {PLAIN, "x,n\n", "no row below its header"},
        {"v: {real: [0, 1], count: 2}", "v\n1 0 1\n", "must hold 2 numbers separated by spaces, but has 3"},
        {"v: {bits: 2}", "v\n1 2\n", "value 2 of the list: 2 is outside"},
        {"v: {permutation: 3}", "v\n1 2 3\n", "3 is outside the range [0, 2]"},
        {"v: {permutation: 3}", "v\n1 2 1\n", "1 stands twice"},
        {"v: {choice: [cg, gmres]}", "v\ngmrs\n", "did you mean \"gmres\""},
        {"v: {choice: [a, b], count: 2}", "v\na b a\n", "must hold 2 choices"},
        {"v: {sequence: ACGT, length: 3}", "v\nAXG\n", "letter 2, \"X\", is not in the alphabet"},
        {"v: {sequence: ACGT, length: [1, 3]}", "v\nACGTACGTACGTACGTACGTACGTACGT\n",
         "its length, 28, is outside"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_job *job;
        assert_fails(start(&job, cases[i][0], SPHERE, "population: 1", cases[i][1]), QL_INVALID, cases[i][2]);
        ql_job_free(job);
    }
}

static void of_too_many_rows_the_best_are_taken(void **state) {
    (void)state;
    const char *one = "n: {integer: [0, 9]}", *scored = "n,fitness\n1,\n2,5\n3,-1\n3,-1\n4,9\n5,2\n";
    check_start(one, SPHERE, "population: 3", scored, "1;3;5;2;");
    check_start(one, "builtin: onemax", "population: 2", scored, "1;4;2;");
    check_start(one, SPHERE, "population: 2", "n\n7\n7\n1\n2\n", "7;1;2;");
    check_start(one, SPHERE, "population: 1",
                "id,parents,generation,node,status,seconds,n,fitness\n0,,0,0,failed,1,1,\n1,,0,0,ok,1,2,4\n,,"
                ",,,,3,\n",
                "3;2;");
    const char *two = "a: {real: [0, 1]}, b: {real: [0, 1]}";
    check_start(two, "builtin: zdt1", "population: 3",
                "a,b,f1,f2\n0.9,0,1,9\n0.1,0,1,5\n0.2,0,2,4\n0.3,0,3,3\n0.4,0,4,2\n0.5,0,5,1\n",
                "0.1|0;0.3|0;0.5|0;");
    check_start(two, "builtin: zdt1", "population: 3",
                "a,b,f1,f2\n0.9,0,3,9\n0.8,0,2,6\n0.1,0,1,5\n0.5,0,5,1\n", "0.1|0;0.5|0;0.8|0;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(tables_are_read_as_people_save_them),
        scratch_test(what_we_write_is_read_back_exactly),
        scratch_test(bad_rows_are_refused_with_their_row_and_parameter),
        scratch_test(of_too_many_rows_the_best_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
