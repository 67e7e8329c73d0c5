/* Making sense of what a child writes, and of how it ends. */
#include "launch/callbacks.h"
#include "launch/children/child.h"
#include "launch/launchers/launcher.h"

#include <quadlink/internal/exit_status.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_WORDS_LIMIT = 2048 };

static void pass_plain_line(const ql_child_stream *stream, const char *text, size_t size) {
    const ql_children_settings *settings = stream->child->settings;
    if (!settings->print) {
        ql_say(settings->callbacks, "%s: %.*s", stream->child->name, (int)size, text);
        return;
    }
    ql_writer line = {0};
    ql_put_format(&line, "[%s] ", stream->label);
    ql_put_raw(&line, text, size);
    if (!line.failed)
        settings->print(stream->number, ql_writer_text(&line), line.size, settings->context);
    ql_writer_free(&line);
}

static void release_early_stderr(ql_child *child) {
    ql_writer *words = &child->early_stderr;
    for (size_t at = 0, size = 0; at < words->size; at += size + 1) {
        size = strnlen(ql_writer_text(words) + at, words->size - at);
        pass_plain_line(&child->streams[1], ql_writer_text(words) + at, size);
    }
    words->size = 0;
}

/* What a host writes on stderr before it sends QL_RECORD_ENTERED is kept, since that most likely explains a
 * failure to start. */
static void hear_plain_line(const ql_child_stream *stream, const char *text, size_t size) {
    ql_child *child = stream->child;
    if (child->entered || child->is_root || stream->number != STDERR_FILENO) {
        pass_plain_line(stream, text, size);
        return;
    }
    if (child->early_stderr.size > LAST_WORDS_LIMIT)
        release_early_stderr(child);
    size -= size > 0 && text[size - 1] == '\r'; /* as ssh ends its own */
    ql_put_raw(&child->early_stderr, text, size);
    ql_put_u8(&child->early_stderr, 0);
}

static void hear(ql_record_kind kind, const char *text, size_t size, void *context) {
    ql_child_stream *stream = context;
    ql_child *child = stream->child;
    child->entered |= kind == QL_RECORD_ENTERED;
    child->admitted |= kind == QL_RECORD_ADMITTED;
    child->spare |= kind == QL_RECORD_SPARE;
    child->done |= kind == QL_RECORD_DONE;
    if (kind == QL_RECORD_PLAIN)
        hear_plain_line(stream, text, size);
    else if (kind == QL_RECORD_ENTERED)
        release_early_stderr(child);
    else if (kind == QL_RECORD_FAILED && !child->failure)
        child->failure = strndup(text, size);
    else if (kind == QL_RECORD_LABEL)
        snprintf(stream->label, sizeof stream->label, "%.*s", (int)size, text);
    else if (kind == QL_RECORD_LINE && child->settings->print)
        child->settings->print(stream->number, text, size, child->settings->context);
}

static void close_stream(ql_child_stream *stream) {
    ql_record_reader_end(&stream->reader);
    ql_close_descriptor(&stream->descriptor);
}

bool ql_child_read(ql_child_stream *stream) {
    char bytes[1 << 16];
    if (stream->descriptor < 0)
        return false;
    ssize_t size = read(stream->descriptor, bytes, sizeof bytes);
    stream->reader.found = hear;
    stream->reader.context = stream;
    if (size > 0)
        ql_record_reader_feed(&stream->reader, bytes, (size_t)size);
    else if (size == 0 || errno != EAGAIN)
        close_stream(stream);
    return size > 0;
}

static void put_ending(ql_writer *text, int wait_status) {
    int number = WTERMSIG(wait_status);
    if (WIFSIGNALED(wait_status))
        ql_put_format(text, "was killed by signal %d (%s)", number, strsignal(number));
    else
        ql_put_format(text, "exited with status %d", WEXITSTATUS(wait_status));
}

static bool has_said(const ql_child *child, const char *words) {
    return memmem(ql_writer_text(&child->early_stderr), child->early_stderr.size, words, strlen(words));
}

/* ssh has one status for every failure, so only its words tell one from another. */
static bool was_refused(const ql_child *child) {
    return has_said(child, "Permission denied") || has_said(child, "authentication failures") ||
           has_said(child, "verification failed");
}

/* By a server that has not greeted. A jump host that refuses our key or cannot get further looks the same,
 * and says why. */
static bool was_hung_up_on(const ql_child *child) {
    bool hung_up = has_said(child, "_exchange_identification") || has_said(child, "Connection closed by") ||
                   has_said(child, "Connection reset by");
    return hung_up && !was_refused(child) && !has_said(child, "open failed") && !has_said(child, "ssh: ");
}

static void explain_false_start(ql_child *child, bool reached, int wait_status) {
    ql_writer text = {0};
    bool unstarted = !child->entered &&
                     (child->exit_status == QL_EXIT_NOT_FOUND || child->exit_status == QL_EXIT_CANNOT_RUN);
    if (!reached) {
        ql_put_format(&text, "it is unreachable");
    } else if (unstarted) {
        ql_put_format(&text,
                      "the program %s %s there; install it at that path, or give this host a program: in "
                      "the topology",
                      child->program,
                      child->exit_status == QL_EXIT_NOT_FOUND ? "is missing" : "cannot be run");
    } else {
        ql_put_format(&text, "%s ", child->program);
        put_ending(&text, wait_status);
        if (!child->entered)
            ql_put_format(&text, child->settings->print
                                     ? " without calling ql_node_main"
                                     : " without serving as a host; is it the same program?");
    }
    const ql_writer *words = &child->early_stderr;
    for (size_t at = 0; at < words->size; at += strlen(ql_writer_text(words) + at) + 1)
        ql_put_format(&text, "\n  %s", ql_writer_text(words) + at);
    (void)ql_writer_take_text(&text, &child->failure); /* without memory, the cause goes unnamed */
}

static void report_crash(ql_child *child, bool reached, int wait_status) {
    ql_writer text = {0};
    if (reached)
        put_ending(&text, wait_status);
    else
        ql_put_format(&text, "is no longer reached by ssh");
    if (!text.failed)
        ql_say(child->settings->callbacks, "%s %s", child->name, text.data);
    ql_writer_free(&text);
    child->crashed = reached;
}

void ql_child_conclude(ql_child *child, int wait_status) {
    /* Something that escaped its group may hold the pipes open, and write to them for ever. */
    enum { READS_TO_EMPTY_A_PIPE = 32 };
    for (int i = 0; i < 2; i++) {
        for (int reads = 0; reads < READS_TO_EMPTY_A_PIPE && ql_child_read(&child->streams[i]);)
            reads++;
        close_stream(&child->streams[i]);
    }
    bool reached = ql_launcher_for(child->host)->read_ending(&wait_status);
    child->exit_status =
        WIFSIGNALED(wait_status) ? QL_EXIT_SIGNALLED + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    child->ended = true;
    bool took_part = child->is_root ? child->entered || WIFSIGNALED(wait_status) : child->admitted;
    if (child->signalled)
        return;
    child->login_refused = !reached && !child->entered && was_refused(child);
    child->is_down = !reached && !child->login_refused;
    child->login_dropped = !reached && !child->entered && was_hung_up_on(child);
    /* It finished serving and we sent it no signal, so its status comes from the rest of its own main. */
    bool failed_later =
        reached && child->exit_status != 0 && !child->is_root && !child->failure && child->lifeline >= 0;
    if (took_part && (!child->done || WIFSIGNALED(wait_status) || failed_later))
        report_crash(child, reached, wait_status);
    else if (!took_part && !child->failure)
        explain_false_start(child, reached, wait_status);
}
