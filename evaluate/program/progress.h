/* A program's PROGRESS lines: reading them, and judging them by the trial's bars; see bars.h. */
#ifndef EVALUATE_PROGRAM_PROGRESS_H
#define EVALUATE_PROGRAM_PROGRESS_H

#include <quadlink/internal/bars.h>
#include <quadlink/internal/list.h>

#define QL_PROGRESS_WORD "PROGRESS"

/* With no problem it reads nothing. */
typedef struct {
    const ql_problem *problem;
    ql_reader bars;
    ql_reader earlier;     /* the rows of the evaluation's earlier steps, with which it starts */
    QL_LIST(double) rows;  /* the step and the costs of the reports that count, but only the latest few */
    uint64_t read, unread; /* lines that gave a report, and lines with the word that gave none */
    uint64_t questions;    /* lines that end with ?, and have not been answered */
    bool pruned;           /* by the last of the rows */
    bool stops_itself;     /* that report was a question */
    bool out_of_memory;
} ql_progress;

/* Takes a line that ql_line_clean has been through. */
void ql_progress_hear(ql_progress *progress, const char *line);
/* Whether a line that has no end yet is a whole question, as a prompt is. */
bool ql_progress_is_prompt(const char *line, size_t size);
/* Starts again, with the same bars and earlier rows. */
void ql_progress_reset(ql_progress *progress);

static inline ql_reader ql_progress_reports(const ql_progress *progress) {
    return ql_reader_of(progress->rows.items, progress->rows.count * sizeof(double));
}

/* For a trial that was pruned: its step and its values then, as the notes of a trace. */
void ql_progress_put_notes(const ql_progress *progress, ql_writer *notes);
/* Lines for a person who checks a job, if there is anything to say. */
void ql_progress_describe(const ql_progress *progress, ql_writer *out);

#endif
