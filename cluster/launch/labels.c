#include "launch/labels.h"

#include "launch/children/records.h"

#include <quadlink/internal/cluster.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/processor.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A stream's own lock guards every speaker's line for it. */
typedef struct speaker {
    int node;
    ql_writer lines[2]; /* each begins with the label, unless it is empty */
    struct speaker *next;
} speaker;

static const int descriptors[2] = {STDOUT_FILENO, STDERR_FILENO};

static struct {
    bool to_parent;
    FILE *original[2];
    FILE *labelling[2];   /* never closed, since users' code may have kept the pointers */
    pthread_mutex_t lock; /* guards `speakers` */
    speaker *speakers;
} output = {.lock = PTHREAD_MUTEX_INITIALIZER};

void ql_labels_pass(int stream, const char *line, size_t size, void *unused) {
    (void)unused;
    ql_record_write(stream, output.to_parent ? QL_RECORD_LINE : QL_RECORD_PLAIN, line, size);
}

static void end_line(int stream, ql_writer *line) {
    ql_labels_pass(stream, ql_writer_text(line), line->size, NULL);
    line->size = 0;
}

static ssize_t write_labelled(void *cookie, const char *bytes, size_t size) {
    int stream = *(const int *)cookie;
    speaker *writer = ql_processor_owner();
    if (!writer)
        return (ssize_t)fwrite(bytes, 1, size, output.original[stream - STDOUT_FILENO]);
    ql_writer *line = &writer->lines[stream - STDOUT_FILENO];
    for (size_t at = 0; at < size && !line->failed;) {
        if (line->size == 0)
            ql_put_format(line, "[node %d] ", writer->node);
        size_t room = QL_LINE_LIMIT - line->size, length = size - at < room ? size - at : room;
        const char *line_break = memchr(bytes + at, '\n', length);
        length = line_break ? (size_t)(line_break - bytes) - at : length;
        ql_put_raw(line, bytes + at, length);
        at += length + (line_break != NULL);
        if (line_break || line->size == QL_LINE_LIMIT)
            end_line(stream, line);
    }
    return line->failed ? 0 : (ssize_t)size;
}

ql_status ql_labels_begin(bool to_parent) {
    for (int i = 0; i < 2; i++) {
        if (!output.labelling[i])
            output.labelling[i] =
                fopencookie((void *)&descriptors[i], "w", (cookie_io_functions_t){.write = write_labelled});
        if (!output.labelling[i])
            return ql_out_of_memory();
        /* A buffer would mix the nodes' bytes before we learn whose they are. */
        setvbuf(output.labelling[i], NULL, _IONBF, 0);
        output.labelling[i]->_fileno = descriptors[i]; /* for fileno */
    }
    fflush(stdout);
    setlinebuf(stdout);
    output.to_parent = to_parent;
    output.original[0] = stdout;
    output.original[1] = stderr;
    stdout = output.labelling[0];
    stderr = output.labelling[1];
    return QL_OK;
}

/* Output that goes round these streams can be put down to a node only while the host has no other. */
static void name_plain_output(const ql_node *node, bool only_node) {
    char label[32];
    snprintf(label, sizeof label, only_node ? "node %d" : "host %d",
             only_node ? ql_node_id(node) : ql_node_host(node));
    for (int i = 0; i < 2; i++)
        ql_record_send(descriptors[i], QL_RECORD_LABEL, label);
}

ql_status ql_labels_enter(const ql_node *node) {
    if (!output.original[0])
        return QL_OK;
    speaker *added = calloc(1, sizeof *added);
    if (!added)
        return ql_out_of_memory();
    added->node = ql_node_id(node);
    pthread_mutex_lock(&output.lock);
    added->next = output.speakers;
    output.speakers = added;
    if (output.to_parent && !(added->next && added->next->next))
        name_plain_output(node, !added->next);
    pthread_mutex_unlock(&output.lock);
    ql_processor_set_owner(added);
    return QL_OK;
}

void ql_labels_end(void) {
    if (!output.original[0])
        return;
    stdout = output.original[0];
    stderr = output.original[1];
    for (speaker *next = NULL; output.speakers; output.speakers = next) {
        next = output.speakers->next;
        for (int i = 0; i < 2; i++) {
            if (output.speakers->lines[i].size > 0)
                end_line(descriptors[i], &output.speakers->lines[i]);
            ql_writer_free(&output.speakers->lines[i]);
        }
        free(output.speakers);
    }
}
