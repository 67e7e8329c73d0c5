#include "deck/decks.h"

#include "deck/own_file.h"

#include <quadlink/internal/files.h>

#include <errno.h>

/* Whether the paths are the same, or one leads through the other. */
static bool collide(const char *a, const char *b) {
    for (; *a && *a == *b; a++)
        b++;
    return (!*a && (!*b || *b == '/')) || (!*b && *a == '/');
}

ql_status ql_decks_read(ql_decks *decks, ql_yaml *key) {
    if (key && key->kind != QL_YAML_MAP)
        return ql_yaml_fail(key, "templates must be a map from each deck to its template, as in "
                                 "{amp.cir: amp.cir.in}");
    for (size_t i = 0; key && i < key->count; i++) {
        QL_TRY(ql_list_append(decks, (ql_deck){.source = key->items[i]}));
        QL_TRY(ql_own_file_name(key->keys[i], "a deck", &decks->items[i].name));
        QL_TRY(ql_yaml_path(key->items[i], "a template", &(const char *){NULL}));
        for (size_t k = 0; k < i; k++)
            if (collide(decks->items[k].name, decks->items[i].name))
                return ql_yaml_fail(key->keys[i], "the decks %s and %s cannot both be written; rename one",
                                    key->keys[k]->text, key->keys[i]->text);
    }
    return QL_OK;
}

static ql_status parse(ql_deck *deck, const ql_space *space) {
    QL_TRY(ql_writer_status(&deck->text));
    return ql_template_parse(&deck->template, deck->source->text, ql_writer_text(&deck->text),
                             deck->text.size, space);
}

/* A deck hides what has its name in the job's folder, which must not be something that the user needs. */
static ql_status check_place(const ql_deck *deck, const char *job_folder, const struct stat *template) {
    char path[PATH_MAX];
    struct stat facts;
    QL_TRY(ql_path_join(path, job_folder, deck->name));
    if (stat(path, &facts) != 0)
        return errno == ENOTDIR
                   ? ql_yaml_fail(deck->source, "the deck %s would lie inside a file", deck->name)
                   : QL_OK;
    if (facts.st_dev == template->st_dev && facts.st_ino == template->st_ino)
        return ql_yaml_fail(deck->source, "the deck %s is its own template; rename the template, as in %s.in",
                            deck->name, deck->name);
    return S_ISDIR(facts.st_mode)
               ? ql_yaml_fail(deck->source, "the deck %s has the name of a folder", deck->name)
               : QL_OK;
}

static ql_status gather(ql_deck *deck, const char *job_folder, const ql_space *space) {
    enum { LARGEST = 256 << 20 };
    const char *path = deck->source->text;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return ql_yaml_fail(deck->source, "cannot read the template %s: %m; each entry is DECK: TEMPLATE",
                            path);
    if (!S_ISREG(facts.st_mode))
        return ql_yaml_fail(deck->source, "the template %s is not a file", path);
    QL_TRY(check_place(deck, job_folder, &facts));
    ql_status status = ql_file_read(path, LARGEST, &deck->text);
    QL_TRY(status == QL_INVALID ? ql_yaml_fail(deck->source, "%s", ql_error_text()) : status);
    deck->executable = facts.st_mode & S_IXUSR;
    return parse(deck, space);
}

ql_status ql_decks_gather(ql_decks *decks, const char *job_folder, const ql_space *space) {
    for (size_t i = 0; i < decks->count; i++)
        QL_TRY(gather(&decks->items[i], job_folder, space));
    return QL_OK;
}

void ql_decks_encode(const ql_decks *decks, ql_writer *out) {
    for (size_t i = 0; i < decks->count; i++) {
        ql_put_u8(out, decks->items[i].executable);
        ql_put_bytes(out, decks->items[i].text.data, decks->items[i].text.size);
    }
}

ql_status ql_decks_decode(ql_decks *decks, ql_reader *in, const ql_space *space) {
    for (size_t i = 0; i < decks->count; i++) {
        ql_deck *deck = &decks->items[i];
        size_t size = 0;
        deck->executable = ql_get_u8(in);
        const void *text = ql_get_bytes(in, &size);
        QL_TRY(ql_reader_status(in, "the list of the job's templates"));
        ql_put_raw(&deck->text, text, size);
        QL_TRY(parse(deck, space));
    }
    return QL_OK;
}

void ql_decks_clear(ql_decks *decks) {
    for (size_t i = 0; i < decks->count; i++) {
        free(decks->items[i].name);
        ql_writer_free(&decks->items[i].text);
        ql_template_clear(&decks->items[i].template);
    }
    ql_list_free(decks);
}

bool ql_decks_use(const ql_decks *decks, size_t parameter) {
    for (size_t i = 0; i < decks->count; i++)
        if (ql_template_uses(&decks->items[i].template, parameter))
            return true;
    return false;
}

ql_status ql_decks_visit(const ql_decks *decks, ql_source_visitor *visit, void *context) {
    for (size_t i = 0; i < decks->count; i++) {
        const ql_deck *deck = &decks->items[i];
        QL_TRY(visit(
            &(ql_fitness_source){
                .key = "templates", .name = deck->name, .data = deck->text.data, .size = deck->text.size},
            context));
    }
    return QL_OK;
}

static void show(const ql_deck *deck, const ql_writer *filled, ql_listener listener) {
    const char *const heading[] = {"==> ", deck->name, " <==\n"};
    for (size_t i = 0; i < sizeof heading / sizeof *heading; i++)
        listener.hear(QL_HEARD_DECK, heading[i], strlen(heading[i]), listener.context);
    listener.hear(QL_HEARD_DECK, (const char *)filled->data, filled->size, listener.context);
    listener.hear(QL_HEARD_DECK, "\n", filled->size > 0 && filled->data[filled->size - 1] != '\n',
                  listener.context);
}

ql_status ql_decks_write(const ql_decks *decks, const char *folder, const ql_filling *filling,
                         ql_listener listener) {
    ql_writer filled = {0};
    ql_status status = QL_OK;
    for (size_t i = 0; i < decks->count && status == QL_OK; i++) {
        const ql_deck *deck = &decks->items[i];
        filled.size = 0;
        if ((status = ql_template_fill(&deck->template, filling, &filled)) == QL_OK)
            status = ql_own_file_write(folder, deck->name, &filled, deck->executable);
        if (status == QL_OK && listener.hear)
            show(deck, &filled, listener);
    }
    ql_writer_free(&filled);
    return status;
}
