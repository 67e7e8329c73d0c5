/* A run's progress on stderr: a live bar on a terminal, and an occasional plain line otherwise. */
#ifndef CLI_SHOW_PROGRESS_H
#define CLI_SHOW_PROGRESS_H

#include <quadlink/job.h>

/* All zero is the start. */
typedef struct {
    bool begun;         /* the folder has been named */
    bool bar_showing;   /* the cursor stands at the end of a bar */
    double next_line_s; /* when the next plain line is due */
} ql_progress_display;

/* A job's progress callback, whose context is a ql_progress_display. */
void ql_progress_show(const ql_progress *progress, void *context);
/* Takes the bar away. */
void ql_progress_end(ql_progress_display *display);

#endif
