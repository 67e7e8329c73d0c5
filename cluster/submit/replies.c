#include "submit/replies.h"

#include <stdio.h>

#define DIGITS "0123456789"

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* Reads up to `most` digits, and moves past them. -1 if there are none, or more. */
static int64_t take_number(const char **text, size_t most) {
    size_t length = strspn(*text, DIGITS);
    int64_t number = length >= 1 && length <= most ? strtoll(*text, NULL, 10) : -1;
    *text += length;
    return number;
}

/* [[DAYS-]HOURS:]MINUTES:SECONDS */
static ql_time read_time(const char *text) {
    if (strcmp(text, "UNLIMITED") == 0)
        return QL_FOREVER;
    int64_t days = 0, seconds = 0, parts = 0;
    if (strchr(text, '-') && ((days = take_number(&text, 4)) < 0 || *text++ != '-'))
        return -1;
    do {
        int64_t part = take_number(&text, 2);
        if (part < 0 || ++parts > 3)
            return -1;
        seconds = seconds * 60 + part;
    } while (*text++ == ':');
    return text[-1] || parts < 2 ? -1 : (days * 86400 + seconds) * QL_SECOND;
}

static bool is_among(const char *state, const char *const *states) {
    while (*states && strcmp(*states, state) != 0)
        states++;
    return *states != NULL;
}

/* A state that a later Slurm adds counts as waiting, so the job keeps its place under the limit. */
static ql_row_stage stage_of(const char *state) {
    static const char *const running[] = {"RUNNING", "SUSPENDED", "STOPPED", "SIGNALING", "RESIZING", NULL};
    static const char *const completing[] = {"COMPLETING", "STAGE_OUT", NULL};
    static const char *const ended[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                        "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT",  NULL};
    return is_among(state, running)      ? QL_ROW_RUNNING
           : is_among(state, completing) ? QL_ROW_COMPLETING
           : is_among(state, ended)      ? QL_ROW_ENDED
                                         : QL_ROW_WAITING;
}

static bool read_row(const char *text, ql_queue_row *row) {
    char line[256], left[24], limit[24], machines[24];
    size_t length = strcspn(text, "\n");
    snprintf(line, sizeof line, "%.*s", (int)(length < sizeof line ? length : sizeof line - 1), text);
    const char *rest = line + strspn(line, " ");
    int64_t id = take_number(&rest, 18);
    *row = (ql_queue_row){.id = (uint64_t)id};
    if (id <= 0 || *rest != ' ' ||
        sscanf(rest, " %23[A-Z_] %23s %23s %23s %79[^\r]", row->state, left, limit, machines, row->reason) <
            4)
        return false;
    row->stage = stage_of(row->state);
    row->left = read_time(left);
    row->limit = read_time(limit);
    int64_t count = take_number(&(const char *){machines}, 6);
    row->machines = count > 0 ? (int)count : 1;
    return true;
}

ql_status ql_read_queue(const char *text, ql_queue_rows *rows) {
    for (ql_queue_row row; *text; text = next_line(text))
        if (read_row(text, &row))
            QL_TRY(ql_list_append(rows, row));
    return QL_OK;
}

/* --parsable gives ID or ID;CLUSTER. The sentence is what a wrapper that drops the option prints. */
uint64_t ql_read_job_id(const char *text) {
    static const char sentence[] = "Submitted batch job ";
    uint64_t found = 0;
    for (; *text; text = next_line(text)) {
        bool in_sentence = strncmp(text, sentence, strlen(sentence)) == 0;
        const char *rest = in_sentence ? text + strlen(sentence) : text;
        int64_t id = take_number(&rest, 18);
        if (id > 0 && (in_sentence || strchr(";\r\n", *rest)))
            found = (uint64_t)id;
    }
    return found;
}

/* "sbatch: Job 7 to start at 2030-01-01T12:00:00 using 4 processors on nodes node[1-2] in partition lab" */
int ql_read_processors(const char *text) {
    static const char before[] = " using ", after[] = " processors";
    while ((text = strstr(text, before))) {
        text += strlen(before);
        int64_t count = take_number(&text, 7);
        if (count > 0 && strncmp(text, after, strlen(after)) == 0)
            return (int)count;
    }
    return 0;
}
