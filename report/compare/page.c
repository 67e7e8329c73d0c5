/* The page of a comparison: its tables, and the runs' curves or fronts on shared axes. */
#include "compare/compared.h"

enum { PLOT_LIMIT = 6 };

static void put_part(ql_page *page, const ql_compared_part *part) {
    ql_reader cells = ql_reader_of(part->cells.data, part->cells.size);
    ql_reader sentences = ql_reader_of(part->sentences.data, part->sentences.size);
    if (part->cell_count > part->columns || ql_reader_left(&sentences) > 0)
        ql_page_heading(page, "%s", part->title);
    if (part->cell_count > part->columns) {
        const char *headings[QL_MOST_COMPARED + 1];
        char alignment[QL_MOST_COMPARED + 2] = "";
        for (size_t i = 0; i < part->columns; i++) {
            headings[i] = ql_get_text(&cells);
            alignment[i] = 'l';
        }
        ql_page_table(page, alignment, headings);
        while (ql_reader_left(&cells) > 0)
            ql_page_cell(page, "%s", ql_get_text(&cells));
    }
    while (ql_reader_left(&sentences) > 0)
        ql_page_paragraph(page, "%s", ql_get_text(&sentences));
}

typedef struct {
    ql_page *page;
    const ql_compared_runs *compared;
    double *x, *y, *scratch; /* each has room for the points of all the runs */
    ql_series series[QL_MOST_COMPARED];
} chart;

static void plot_curves(chart *self, bool by_time) {
    const ql_compared_runs *compared = self->compared;
    size_t count = 0, late = 0;
    for (size_t i = 0; i < compared->count; i++) {
        const ql_report *run = &compared->runs[i];
        const ql_curve *curve = ql_run_record_curve(run->record);
        size_t first = count;
        double length = ql_report_length(run);
        for (const ql_curve_point *point = curve->points.items;
             point < curve->points.items + curve->points.count; point++) {
            self->x[count] = self->x[count + 1] = by_time ? point->seconds : point->evaluations;
            self->y[count] = count > first ? self->y[count - 1] : NAN;
            self->y[count + 1] = point->best;
            count += 2;
            if (point->evaluations > length / 10)
                self->scratch[late++] = point->best;
        }
        self->scratch[late++] = ql_curve_best_at(curve, length / 10);
        self->x[count] = by_time ? ql_json_member_number(run->result, "seconds") : length;
        self->y[count] = count > first ? self->y[count - 1] : NAN;
        count++;
        self->series[i] =
            (ql_series){run->folder,   (ql_colour)i,    i < QL_COLOUR_COUNT ? QL_LINE : QL_DASHED,
                        count - first, self->x + first, .y = self->y + first};
    }
    ql_page_plot(self->page, &(ql_plot){.x = {by_time ? "time" : "evaluations", .from_zero = true,
                                              .whole = !by_time, .duration = by_time},
                                        .y = ql_chart_axis_for(ql_report_score_name(compared->runs),
                                                               ql_report_maximizes(compared->runs),
                                                               self->scratch, late, 1),
                                        .series = self->series,
                                        .series_count = compared->count});
}

static ql_chart_axis take_objective(chart *self, size_t objective, double *values) {
    const ql_problem *problem = self->compared->runs->problem;
    size_t count = 0;
    for (const ql_report *run = self->compared->runs; run < self->compared->runs + self->compared->count;
         run++)
        for (size_t i = 0; i < run->members.count; i++, count++)
            self->scratch[count] = values[count] =
                run->members.values.items[i * problem->objective_count + objective];
    ql_chart_axis axis = ql_chart_axis_for(problem->objectives[objective].name,
                                           problem->objectives[objective].maximize, self->scratch, count, 1);
    axis.log = false;
    return axis;
}

static void plot_fronts(chart *self) {
    const ql_compared_runs *compared = self->compared;
    size_t objectives = compared->runs->problem->objective_count, plots = 0, count = 0;
    for (size_t i = 0; i < compared->count; count += compared->runs[i++].members.count)
        self->series[i] = (ql_series){compared->runs[i].folder,        (ql_colour)i,    QL_POINTS,
                                      compared->runs[i].members.count, self->x + count, .y = self->y + count};
    if (count > 0)
        ql_page_heading(self->page, "The fronts");
    for (size_t i = 0; count > 0 && i < objectives && i <= PLOT_LIMIT; i++)
        ql_page_note(self->page, "For %s, %s is better.", compared->runs->problem->objectives[i].name,
                     compared->runs->problem->objectives[i].maximize ? "more" : "less");
    for (size_t x = 0; count > 0 && x < objectives; x++)
        for (size_t y = x + 1; y < objectives && plots++ < PLOT_LIMIT; y++)
            ql_page_plot(self->page, &(ql_plot){.x = take_objective(self, x, self->x),
                                                .y = take_objective(self, y, self->y),
                                                .series = self->series,
                                                .series_count = compared->count});
}

static void put_charts(ql_page *page, const ql_compared_runs *compared) {
    size_t room = 0;
    bool noisy = false, has_best = false;
    for (const ql_report *run = compared->runs; run < compared->runs + compared->count; run++) {
        room += 2 * ql_run_record_curve(run->record)->points.count + 1 + run->members.count;
        noisy |= run->problem && run->problem->noisy;
        has_best |= ql_run_record_curve(run->record)->has_best;
    }
    double *numbers = calloc(3 * room + 1, sizeof *numbers);
    page->html.failed |= !numbers;
    if (!numbers)
        return;
    chart self = {page, compared, numbers, numbers + room, .scratch = numbers + 2 * room};
    if (compared->alike && compared->runs->problem && compared->runs->problem->objective_count > 1)
        plot_fronts(&self);
    if (ql_compared_scores_agree(compared) && has_best) {
        ql_page_heading(page, "The best so far");
        if (noisy)
            ql_page_note(
                page,
                "Under noise these lines follow the luckiest scores. Judge the runs by the table above.");
        plot_curves(&self, false);
        plot_curves(&self, true);
    }
    free(numbers);
}

ql_status ql_comparison_page_save(const ql_compared_runs *compared, const ql_comparison *comparison,
                                  const char *path) {
    ql_page page;
    ql_page_begin(&page, "A comparison of runs");
    put_part(&page, &comparison->parts[0]);
    put_charts(&page, compared);
    for (size_t i = 1; i < QL_COMPARED_PARTS; i++)
        put_part(&page, &comparison->parts[i]);
    return ql_page_save(&page, path);
}
