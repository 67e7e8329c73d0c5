#include "evaluations.h"

#include <csv.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int news = -1;

static void export_path(const char *variable, const char *name) {
    char path[PATH_MAX];
    assert_non_null(realpath(name, path));
    setenv(variable, path, 1);
}

int begin_program_test(void **state) {
    if (enter_scratch_folder(state) != 0 || mkdir("tmp", 0777) != 0)
        return -1;
    export_path("TMPDIR", "tmp");
    return 0;
}

int end_program_test(void **state) {
    unsetenv("TMPDIR");
    if (news >= 0)
        close(news);
    news = -1;
    assert_no_orphans();
    assert_int_equal(rmdir("tmp"), 0);
    return leave_scratch_folder(state);
}

void write_program_job(const char *kind, const char *script, const char *keys, const char *more) {
    char job[2048];
    snprintf(job, sizeof job, "fitness: {%s: . ./fit.sh%s}\n%s\n%s", kind, keys, more,
             strstr(more, "search:") ? "" : "search: {seed: 1}\n");
    write_text_file("job.yaml", job);
    write_text_file("fit.sh", script);
}

void shell(const char *command) {
    if (system(command) != 0)
        fail_msg("this failed: %s", command);
}

typedef struct {
    json_t *names, *rows, *row;
} table;

static void add_cell(void *text, size_t size, void *context) {
    table *self = context;
    assert_int_equal(json_array_append_new(self->row, json_stringn(size ? text : "", size)), 0);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    table *self = context;
    if (!self->names) {
        self->names = json_copy(self->row);
    } else {
        json_t *row = json_object();
        for (size_t i = 0; i < json_array_size(self->names); i++)
            json_object_set(row, json_string_value(json_array_get(self->names, i)),
                            json_array_get(self->row, i));
        /* So no column is missing, and no two have one name. */
        assert_int_equal(json_object_size(row), json_array_size(self->names));
        assert_int_equal(json_array_size(self->row), json_array_size(self->names));
        json_array_append_new(self->rows, row);
    }
    json_array_clear(self->row);
}

json_t *read_evaluations(const char *folder) {
    static json_t *last;
    json_decref(last);
    table self = {NULL, last = json_array(), json_array()};
    char *text = read_run_file(folder, "evaluations.csv");
    struct csv_parser parser;
    assert_int_equal(csv_init(&parser, CSV_STRICT), 0);
    assert_int_equal(csv_parse(&parser, text, strlen(text), add_cell, end_row, &self), strlen(text));
    csv_free(&parser);
    free(text);
    json_decref(self.names);
    json_decref(self.row);
    return self.rows;
}

const char *cell_text(const json_t *row, const char *column) {
    const char *text = json_string_value(json_object_get(row, column));
    if (!text)
        fail_msg("evaluations.csv has no column %s", column);
    return text ? text : "";
}

double cell_number(const json_t *row, const char *column) {
    const char *text = cell_text(row, column);
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end)
        fail_msg("%s is \"%s\", and not a number", column, text);
    return number;
}

size_t count_rows(const json_t *rows, const char *column, const char *text) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        count += strcmp(cell_text(json_array_get(rows, i), column), text) == 0;
    return count;
}

void assert_file_contains(const char *path, const char *part) {
    char *text = read_text_file(path);
    assert_contains(text, part);
    free(text);
}

void open_news(void) {
    assert_int_equal(mkfifo("news", 0666), 0);
    news = open("news", O_RDWR | O_CLOEXEC);
    export_path("NEWS", "news");
}

long next_news(bool wait) {
    enum { PATIENCE_MS = 120000 };
    if (poll(&(struct pollfd){news, POLLIN, 0}, 1, wait ? PATIENCE_MS : 0) == 0) {
        assert_false(wait);
        return -1;
    }
    long number = 0;
    for (char digit; read(news, &digit, 1) == 1 && digit != '\n';)
        number = 10 * number + (digit - '0');
    return number;
}

double extra_runs(const char *folder) {
    json_t *result = read_result(folder), *extra = json_object_get(result, "extra_runs");
    double count = json_number_value(json_object_get(extra, "controls")) +
                   json_number_value(json_object_get(extra, "repeats"));
    json_decref(result);
    return count;
}
