/* A run's progress on stderr: a live bar on a terminal, and an occasional plain line otherwise. */
#ifndef CLI_SHOW_PROGRESS_H
#define CLI_SHOW_PROGRESS_H

#include <quadlink/job.h>

/* All zero, apart from the job, is the start. */
typedef struct {
    const ql_job *job;  /* described once its hosts have settled its topology */
    char training[96];  /* the last that was named */
    bool begun;         /* the folder has been named */
    bool bar_showing;   /* the cursor stands at the end of a bar */
    double next_line_s; /* when the next plain line is due */
} ql_progress_display;

/* A job's progress callback, whose context is a ql_progress_display. */
void ql_progress_show(const ql_progress *progress, void *context);
/* A job's `say` callback: a line that takes the bar's place until that is drawn again below it. */
void ql_progress_say(const char *line, void *unused);
/* Takes the bar away. */
void ql_progress_end(ql_progress_display *display);

#endif
