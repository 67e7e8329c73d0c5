#include "show/transcript.h"

#include "show/terminal.h"

#include <quadlink/internal/units.h>

enum { MOST_LINES = 200, LONGEST_LINE = 2000 };

static void end_line(ql_transcript *self) {
    if (self->column > 0)
        puts(self->column > LONGEST_LINE ? " ..." : "");
    self->column = 0;
}

static void add_piece(ql_transcript *self, ql_trial_stream stream, const char *text, size_t size) {
    static const char *const labels[] = {
        [QL_TRIAL_SETTING] = "given", [QL_TRIAL_INPUT] = "stdin", [QL_TRIAL_OUTPUT] = "stdout",
        [QL_TRIAL_ERRORS] = "stderr", [QL_TRIAL_REMARK] = "note", [QL_TRIAL_DECK] = "deck",
        [QL_TRIAL_MATCH] = "read"};
    if (stream != self->stream)
        end_line(self);
    if (self->column == 0) {
        if (self->lines[stream]++ >= MOST_LINES) {
            self->bytes_unshown += size;
            return;
        }
        self->stream = stream;
        printf("%s%6s |%s ", ql_style_code(stdout, QL_FAINT), labels[stream],
               ql_style_code(stdout, QL_PLAIN));
    }
    size_t room = self->column < LONGEST_LINE ? LONGEST_LINE - self->column : 0,
           shown = size < room ? size : room;
    ql_print_bytes(stdout, text, shown);
    self->bytes_unshown += size - shown;
    self->column += size;
}

void ql_transcript_add(ql_trial_stream stream, const char *text, size_t size, void *transcript) {
    ql_transcript *self = transcript;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;
        if (end > start)
            add_piece(self, stream, text + start, end - start);
        if (end < size && stream == self->stream)
            end_line(self);
    }
    fflush(stdout);
}

void ql_transcript_end(ql_transcript *transcript) {
    end_line(transcript);
    if (transcript->bytes_unshown > 0)
        printf("%s more are not shown.\n", ql_figure_bytes((double)transcript->bytes_unshown).text);
}
