#include "show/progress.h"

#include "show/terminal.h"

#include <quadlink/internal/units.h>

#include <math.h>
#include <string.h>

enum { LINE_SIZE = 400, NARROWEST_BAR = 8, WIDEST_BAR = 30 };

static ql_figure time_left(const ql_progress *progress) {
    double seconds = ceil(progress->seconds * (1 - progress->fraction) / progress->fraction);
    if (seconds >= 60)
        return ql_figure_duration(seconds);
    ql_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.0f s", seconds);
    return figure;
}

static bool measures_front(const ql_progress *progress) {
    return strcmp(progress->objective, "hypervolume") == 0;
}

static ql_figure best_of(const ql_progress *progress) {
    ql_figure figure = {"none yet"};
    if (progress->violation > 0)
        snprintf(figure.text, sizeof figure.text, "infeasible by %.4g", progress->violation);
    else if (!isnan(progress->best))
        snprintf(figure.text, sizeof figure.text, "%.6g", progress->best);
    return figure;
}

static ql_figure rate_of(const ql_progress *progress) {
    return ql_figure_rate(progress->seconds > 0 ? (double)progress->evaluations / progress->seconds : 0);
}

/* The generation that is under way counts as 0 until the first has been scored. */
static ql_figure generation_of(const ql_progress *progress) {
    return ql_figure_count(fmax((double)progress->generation, 0));
}

static void draw_bar(const ql_progress *progress, int columns) {
    bool budgeted = progress->fraction > 0;
    char text[LINE_SIZE];
    int length = snprintf(
        text, sizeof text, "%sgen %s  %s evals/s  %s %s  %s %s", progress->machine ? "simulated " : "",
        generation_of(progress).text, rate_of(progress).text, measures_front(progress) ? "volume" : "best",
        best_of(progress).text, (budgeted ? time_left(progress) : ql_figure_duration(progress->seconds)).text,
        budgeted ? "left" : "so far");
    if (progress->failures > 0)
        length += snprintf(text + length, sizeof text - (size_t)length, "  %s failed",
                           ql_figure_count((double)progress->failures).text);
    if (*progress->waiting)
        length +=
            snprintf(text + length, sizeof text - (size_t)length, "  waits for %.100s", progress->waiting);
    /* The last column stays free, since writing there makes some terminals wrap. The bar's width follows the
     * terminal's and not the text's, so that it keeps still. */
    enum { USUAL_TEXT = 56, PERCENTAGE = sizeof " 100%  " - 1 };
    int room = columns - 1, width = room - PERCENTAGE - USUAL_TEXT;
    width = width > WIDEST_BAR ? WIDEST_BAR : width;
    fputc('\r', stderr);
    if (budgeted && width >= NARROWEST_BAR && !*progress->waiting) {
        int done = (int)(progress->fraction * width);
        ql_print_strip(stderr, QL_GREEN, "█", done);
        ql_print_strip(stderr, QL_FAINT, "░", width - done);
        fprintf(stderr, " %3d%%  ", (int)(progress->fraction * 100));
        room -= width + PERCENTAGE;
    }
    fprintf(stderr, "%.*s\033[K", length < room ? length : room, text);
}

static void print_line(const ql_progress *progress) {
    fprintf(stderr, "%s%s: generation %s, %s evaluations (%s a second), %s %s",
            ql_figure_duration(progress->seconds).text, progress->machine ? " simulated" : "",
            generation_of(progress).text, ql_figure_count((double)progress->evaluations).text,
            rate_of(progress).text, measures_front(progress) ? "hypervolume" : "best",
            best_of(progress).text);
    if (progress->fraction > 0)
        fprintf(stderr, ", %s left", time_left(progress).text);
    if (progress->failures > 0)
        fprintf(stderr, ", %s failed", ql_figure_count((double)progress->failures).text);
    if (*progress->waiting)
        ql_print(stderr, "; waiting for %s", progress->waiting);
    fputc('\n', stderr);
}

void ql_progress_show(const ql_progress *progress, void *context) {
    ql_progress_display *display = context;
    int columns = ql_terminal_columns(stderr);
    flockfile(stderr);
    if (!display->begun) {
        display->begun = true;
        ql_print(stderr, "%sfolder: %s\n%s", ql_job_description(display->job), progress->folder,
                 progress->note);
    } else if (strcmp(display->training, progress->training) != 0) {
        snprintf(display->training, sizeof display->training, "%s", progress->training);
        fprintf(stderr, "%s%s\n", display->bar_showing ? "\r\033[K" : "", progress->training);
    } else if (columns > 0) {
        display->bar_showing = true;
        draw_bar(progress, columns);
    } else if ((progress->generation >= 0 || progress->seconds >= 2) &&
               progress->seconds >= display->next_line_s) {
        /* The gaps grow with the run, so that a week's log stays short. */
        enum { SHORTEST_GAP_S = 2, LONGEST_GAP_S = 600 };
        display->next_line_s =
            progress->seconds + fmin(fmax(progress->seconds / 2, SHORTEST_GAP_S), LONGEST_GAP_S);
        print_line(progress);
    }
    fflush(stderr);
    funlockfile(stderr);
}

void ql_progress_say(const char *line, void *unused) {
    (void)unused;
    flockfile(stderr);
    if (ql_terminal_columns(stderr) > 0)
        fputs("\r\033[K", stderr);
    ql_print(stderr, "%s\n", line);
    funlockfile(stderr);
}

void ql_progress_end(ql_progress_display *display) {
    if (display->bar_showing)
        fputs("\r\033[K", stderr);
    fflush(stderr);
    display->bar_showing = false;
}
