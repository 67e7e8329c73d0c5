/* The chart of the search's progress. */
#include "run/sections.h"

enum {
    LONG_RUN = 5000, /* generations; all but the end of a longer run shows only on a log axis */
    WINDOWS = 12,    /* of a running median */
    SERIES_LIMIT = 6,
};

typedef struct {
    double *x, *y;
    int64_t *keys;
    size_t count;
} points;

typedef struct {
    ql_report *report;
    bool maximize, noisy;
    double end; /* in evaluations */
    size_t room;
    points lists[SERIES_LIMIT];
    ql_series series[SERIES_LIMIT];
    size_t count;
    double *scratch;
} chart;

static void add_point(points *list, double x, double y, int64_t key) {
    list->x[list->count] = x;
    list->y[list->count] = y;
    list->keys[list->count++] = key;
}

static points *next_list(chart *self) {
    self->lists[self->count].count = 0;
    return &self->lists[self->count];
}

/* Keeps the list that was filled last, unless it is empty. */
static const points *keep_list(chart *self, const char *name, ql_colour colour, ql_series_style style) {
    const points *list = &self->lists[self->count];
    bool is_short = style == QL_LINE && list->count == 1;
    if (list->count > 0)
        self->series[self->count++] =
            (ql_series){name,    colour,  is_short ? QL_LINE_AND_POINTS : style,         list->count,
                        list->x, list->y, .keys = style == QL_POINTS ? list->keys : NULL};
    return list;
}

static const points *add_trials(chart *self, ql_ending_kind kind, const char *name, ql_colour colour) {
    const ql_trial_sample *sample = &self->report->record->sample;
    points *list = next_list(self);
    for (size_t i = 0; i < ql_trial_sample_count(sample); i++) {
        const ql_sampled_trial *trial = ql_trial_sample_at(sample, i);
        if (trial->kind == kind)
            add_point(list, (double)trial->place, ql_sampled_parts_of(sample, trial).values[0],
                      (int64_t)(trial->id & INT64_MAX));
    }
    return keep_list(self, name, colour, QL_POINTS);
}

static const points *add_means(chart *self) {
    const ql_curve *history = &self->report->record->history;
    bool epochs = ql_yaml_get(ql_yaml_get(self->report->job, "search"), "shards");
    points *list = next_list(self);
    for (size_t i = 0; i < history->points.count; i++)
        if (isfinite(history->points.items[i].mean))
            add_point(list, history->points.items[i].evaluations, history->points.items[i].mean, QL_NO_KEY);
    return keep_list(self, epochs ? "each epoch" : "mean of the population", QL_ORANGE, QL_LINE);
}

/* A trial that ended after the search had stopped may be better than the answer, and does not count. */
static const points *add_best(chart *self, double answer) {
    const ql_curve *curve = ql_run_record_curve(self->report->record);
    bool in_steps = curve != &self->report->record->history;
    points *list = next_list(self);
    for (size_t i = 0; i < curve->points.count; i++) {
        ql_curve_point point = curve->points.items[i];
        if (!isfinite(point.best) ||
            (in_steps && (self->maximize ? point.best > answer : point.best < answer)))
            continue;
        if (in_steps && list->count > 0)
            add_point(list, point.evaluations, list->y[list->count - 1], QL_NO_KEY);
        add_point(list, point.evaluations, point.best, QL_NO_KEY);
    }
    if (in_steps && list->count > 0)
        add_point(list, self->end, list->y[list->count - 1], QL_NO_KEY);
    return keep_list(self, ql_report_has_constraints(self->report) ? "best feasible so far" : "best so far",
                     QL_BLUE, QL_LINE);
}

static void add_medians(chart *self, const points *scores) {
    points *list = next_list(self);
    for (size_t i = 0; i < WINDOWS && scores->count >= (size_t)3 * WINDOWS; i++) {
        size_t first = i * scores->count / WINDOWS, count = (i + 1) * scores->count / WINDOWS - first;
        memcpy(self->scratch, scores->y + first, count * sizeof *self->scratch);
        add_point(list, scores->x[first + count / 2], ql_median(self->scratch, count), QL_NO_KEY);
    }
    keep_list(self, "running median", QL_BLUE, QL_LINE);
}

static void add_answer(chart *self, double answer) {
    points *list = next_list(self);
    add_point(list, 1, answer, QL_NO_KEY);
    add_point(list, fmax(self->end, 1), answer, QL_NO_KEY);
    keep_list(self, self->noisy ? "the answer's mean" : "the answer", QL_GREEN, QL_DASHED);
}

/* The axis has room for the better part of the scores, for the answer, and for the best after the first tenth
 * of the run. What came before that would make the rest look flat. */
static ql_chart_axis axis_for(chart *self, const char *label, const points *scores, const points *best,
                              double answer) {
    size_t count = scores ? scores->count : 0;
    if (count > 0)
        memcpy(self->scratch, scores->y, count * sizeof *self->scratch);
    ql_chart_axis usual =
        ql_chart_axis_for(label, self->maximize, self->scratch, count, self->noisy ? 0.85 : 0.4);
    double lone = count > 0 ? self->scratch[0] * (self->maximize ? -1 : 1) : NAN;
    count = 0;
    self->scratch[count++] = answer;
    self->scratch[count++] = usual.least < usual.most ? usual.least : lone;
    self->scratch[count++] = usual.least < usual.most ? usual.most : lone;
    size_t first = best && best->count > 0 ? best->count - 1 : 0;
    while (first > 0 && (best->x[first] > self->end / 10 || best->y[first] == best->y[best->count - 1]))
        first--;
    for (size_t i = first; best && i < best->count; i++)
        self->scratch[count++] = best->y[i];
    ql_chart_axis axis = ql_chart_axis_for(label, self->maximize, self->scratch, count, 1);
    axis.log &= !self->noisy; /* a lucky score near 0 would stretch it */
    /* Without a range, whatever else is drawn would set it. */
    if (axis.least == axis.most && isfinite(answer)) {
        axis.least -= self->maximize ? fmax(fabs(answer), 1) / 5 : 0;
        axis.most += self->maximize ? 0 : fmax(fabs(answer), 1) / 5;
    }
    return axis;
}

static void draw(chart *self) {
    ql_report *report = self->report;
    const ql_run_record *record = report->record;
    bool has_front = ql_report_has_front(report), has_trials = !has_front && record->sample.ended > 0;
    double answer = self->noisy && report->live ? NAN : ql_report_answer_value(report);
    const points *scores = NULL, *best = NULL;
    points none = {0};
    if (has_trials) {
        add_trials(self, QL_ENDED_INFEASIBLE, "infeasible", QL_ORANGE);
        size_t before = self->count;
        scores = add_trials(self, QL_ENDED_OK, before > 0 ? "feasible" : "trials", QL_GREY);
        scores = self->count > before ? scores : before > 0 ? &self->lists[0] : &none;
    } else if (!has_front) {
        scores = add_means(self)->count > 0 ? &self->lists[0] : &none;
    }
    if (!self->noisy)
        best = add_best(self, answer)->count > 0 ? &self->lists[self->count - 1] : NULL;
    else if (has_trials)
        add_medians(self, scores);
    if (isfinite(answer) && (self->noisy || !best || best->y[best->count - 1] != answer))
        add_answer(self, answer);
    if (self->count == 0)
        return;
    ql_chart_axis y =
        axis_for(self, ql_report_score_name(report), has_trials || !best ? scores : NULL, best, answer);
    /* A best that has hardly moved should look flat. */
    if (!has_trials && y.most - y.least < 1e-3 * fabs(y.most))
        y = axis_for(self, y.label, scores && scores->count > 0 ? scores : best, best, answer);
    ql_page_plot(&report->page,
                 &(ql_plot){.x = {"evaluations", .log = !has_trials && record->history.added > LONG_RUN,
                                  .from_zero = true, .whole = true},
                            .y = y,
                            .series = self->series,
                            .series_count = self->count});
}

static void put_notes(ql_report *report) {
    const ql_run_record *record = report->record;
    if (!report->problem)
        ql_report_explain_loss(report);
    if (record->was_infeasible && record->sample.ended == 0)
        ql_page_note(&report->page, "No best is shown while every candidate was infeasible.");
    if (record->outdated > 0)
        ql_page_note(&report->page, "The %s trials from before the program was changed are left out.",
                     ql_figure_count((double)record->outdated).text);
    size_t count = record->history.points.count;
    double generation = count > 0 ? record->history.points.items[count - 1].generation : NAN;
    if (!report->live && generation + 1 < ql_json_member_number(report->result, "generations"))
        ql_page_banner(&report->page, QL_BANNER_NOTICE,
                       QL_HISTORY_FILE " has lost its rows after generation %s.",
                       ql_figure_count(generation).text);
}

ql_status ql_report_convergence(ql_report *report) {
    const ql_run_record *record = report->record;
    chart self = {report, ql_report_maximizes(report), report->problem && report->problem->noisy,
                  ql_report_length(report),
                  .room = ql_trial_sample_count(&record->sample) + record->history.points.count +
                          2 * record->improvements.points.count + WINDOWS};
    double *numbers = calloc((2 * SERIES_LIMIT + 1) * self.room, sizeof *numbers);
    int64_t *keys = calloc(SERIES_LIMIT * self.room, sizeof *keys);
    ql_status status = numbers && keys ? QL_OK : ql_out_of_memory();
    if (status == QL_OK) {
        self.scratch = numbers;
        for (size_t i = 0; i < SERIES_LIMIT; i++)
            self.lists[i] = (points){numbers + (2 * i + 1) * self.room, numbers + (2 * i + 2) * self.room,
                                     .keys = keys + i * self.room};
        ql_page_heading(&report->page, "Convergence");
        status = ql_report_improvement(report);
    }
    if (status == QL_OK) {
        draw(&self);
        put_notes(report);
    }
    free(numbers);
    free(keys);
    return status;
}
