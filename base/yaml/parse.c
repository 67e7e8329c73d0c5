/* From libyaml's events to the tree. libyaml's own loader would neither count aliases nor notice a repeated
 * key. */
#include "yaml/diagnose.h"
#include "yaml/tree.h"

#include <libgen.h>
#include <quadlink/internal/files.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    ql_yaml_input input;
    yaml_parser_t parser;
    size_t fed;         /* bytes of the text that it has had */
    yaml_event_t event; /* the current one */
    ql_yaml place;      /* of that event */
    void *anchors;      /* a tsearch tree */
    size_t bulk;        /* the text's size, and that of every alias so far as if written out */
} reading;

/* The name comes first here, so that compare_anchors needs nothing else of a probe. */
typedef struct {
    const char *name;
    const ql_yaml *node; /* whole, and owned by the tree under construction */
    char storage[];
} anchor;

static int compare_anchors(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const ql_yaml *)a)->text, ((const ql_yaml *)b)->text);
}

static void keep(void *borrowed) {
    (void)borrowed;
}

/* libyaml compares each %TAG directive with every other before it gives any event, so a flood of them can be
 * stopped only by cutting off its input. It keeps two of its own. */
static bool has_tag_directives(const reading *in) {
    return in->parser.tag_directives.top - in->parser.tag_directives.start > 2;
}

static int feed(void *context, unsigned char *buffer, size_t capacity, size_t *size) {
    reading *in = context;
    size_t left = in->input.size - in->fed;
    *size = left < capacity ? left : capacity;
    memcpy(buffer, in->input.text + in->fed, *size);
    in->fed += *size;
    return !has_tag_directives(in);
}

static ql_status advance(reading *in) {
    yaml_event_delete(&in->event);
    bool parsed = yaml_parser_parse(&in->parser, &in->event);
    if (has_tag_directives(in))
        return ql_yaml_fail(&in->place, "YAML tags are not supported; remove the %%TAG lines");
    if (!parsed)
        return ql_yaml_diagnose(&in->input, &in->parser);
    in->place = ql_yaml_place(&in->input, in->event.start_mark);
    return QL_OK;
}

static ql_status check_levels(const reading *in, size_t levels) {
    if (levels > QL_YAML_LEVEL_LIMIT)
        return ql_yaml_fail(&in->place, "the nesting is deeper than the limit of %d levels",
                            QL_YAML_LEVEL_LIMIT);
    return QL_OK;
}

static ql_status remember(reading *in, const char *name, const ql_yaml *node) {
    size_t size = strlen(name) + 1;
    anchor *entry = malloc(sizeof *entry + size);
    if (!entry)
        return ql_out_of_memory();
    entry->name = memcpy(entry->storage, name, size);
    anchor **stored = tsearch(entry, &in->anchors, compare_anchors);
    if (!stored || *stored != entry)
        free(entry);
    if (!stored)
        return ql_out_of_memory();
    (*stored)->node = node; /* NOLINT(clang-analyzer-unix.Malloc): the tree owns the entry */
    return QL_OK;
}

static ql_status read_alias(reading *in, size_t level, ql_yaml **node) {
    const char *name = (const char *)in->event.data.alias.anchor;
    anchor **found = tfind(&name, &in->anchors, compare_anchors);
    if (!found)
        return ql_yaml_fail(&in->place,
                            "*%.60s refers to no finished anchor; if it is text, put it in quotes", name);
    in->bulk += ql_yaml_bulk((*found)->node);
    if (in->bulk > QL_YAML_SIZE_LIMIT)
        return ql_yaml_fail(&in->place, "with its aliases expanded, this is larger than the limit of 1 MiB");
    QL_TRY(check_levels(in, level + ql_yaml_levels((*found)->node)));
    *node = ql_yaml_copy((*found)->node);
    return *node ? QL_OK : ql_out_of_memory();
}

static ql_status check_tag(const reading *in, const yaml_char_t *tag) {
    if (tag)
        return ql_yaml_fail(&in->place, "YAML tags are not supported; put text that begins with ! in quotes");
    return QL_OK;
}

static ql_status read_scalar(const reading *in, const yaml_event_t *event, ql_yaml **node) {
    const char *text = (const char *)event->data.scalar.value;
    bool quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    QL_TRY(check_tag(in, event->data.scalar.tag));
    if (strlen(text) != event->data.scalar.length)
        return ql_yaml_fail(&in->place, "text cannot hold a zero byte");
    const char *slip = quoted ? NULL : ql_yaml_typography(text);
    if (slip)
        return ql_yaml_fail(&in->place, "%s", slip);
    *node = ql_yaml_new(QL_YAML_SCALAR, text, &in->place);
    if (!*node)
        return ql_out_of_memory();
    (*node)->quoted = quoted;
    return QL_OK;
}

static ql_status check_key(const ql_yaml *key, void **seen) {
    if (key->kind != QL_YAML_SCALAR)
        return ql_yaml_fail(key, "a key must be a name, not a list or a map");
    if (!key->quoted && strcmp(key->text, "<<") == 0)
        return ql_yaml_fail(key,
                            "merging with << is not supported; write the keys out, or alias the whole map");
    const ql_yaml **first = tsearch(key, seen, compare_keys);
    if (!first)
        return ql_out_of_memory();
    if (*first == key)
        return QL_OK;
    if (!(*first)->line)
        return ql_yaml_fail(key, "the key \"%.60s\" is repeated; keep one", key->text);
    return ql_yaml_fail(key, "the key \"%.60s\" is repeated from line %u; keep one", key->text,
                        (*first)->line);
}

static ql_status read_node(reading *in, size_t level, ql_yaml **node);

static ql_status read_entry(reading *in, size_t level, ql_yaml *parent, void **seen) {
    ql_yaml *key = NULL, *value = NULL;
    ql_status status = QL_OK;
    if (parent->kind == QL_YAML_MAP) {
        status = read_node(in, level, &key);
        if (status == QL_OK)
            status = check_key(key, seen);
    }
    if (status == QL_OK)
        status = read_node(in, level, &value);
    if (status == QL_OK)
        return ql_yaml_append(parent, key, value);
    ql_yaml_free(key);
    ql_yaml_free(value);
    return status;
}

static ql_status read_collection(reading *in, ql_yaml_kind kind, const yaml_char_t *tag, size_t level,
                                 ql_yaml **node) {
    QL_TRY(check_tag(in, tag));
    QL_TRY(check_levels(in, level + 1));
    *node = ql_yaml_new(kind, NULL, &in->place);
    if (!*node)
        return ql_out_of_memory();
    void *seen = NULL;
    ql_status status = advance(in);
    while (status == QL_OK && in->event.type != YAML_SEQUENCE_END_EVENT &&
           in->event.type != YAML_MAPPING_END_EVENT)
        status = read_entry(in, level + 1, *node, &seen);
    tdestroy(seen, keep);
    return status;
}

/* Reads from the current event to the one after the node. The caller frees *node, even after a failure. */
static ql_status read_node(reading *in, size_t level, ql_yaml **node) {
    if (in->event.type == YAML_ALIAS_EVENT) {
        QL_TRY(read_alias(in, level, node));
        return advance(in);
    }
    yaml_event_t first = in->event;
    in->event = (yaml_event_t){0};
    const yaml_char_t *name;
    ql_status status;
    if (first.type == YAML_SCALAR_EVENT) {
        name = first.data.scalar.anchor;
        status = read_scalar(in, &first, node);
    } else if (first.type == YAML_SEQUENCE_START_EVENT) {
        name = first.data.sequence_start.anchor;
        status = read_collection(in, QL_YAML_LIST, first.data.sequence_start.tag, level, node);
    } else {
        name = first.data.mapping_start.anchor;
        status = read_collection(in, QL_YAML_MAP, first.data.mapping_start.tag, level, node);
    }
    if (status == QL_OK && name)
        status = remember(in, (const char *)name, *node);
    yaml_event_delete(&first);
    return status == QL_OK ? advance(in) : status;
}

/* Documents that hold nothing are passed over, since a stray "---" at either end is harmless. */
static ql_status read_stream(reading *in, ql_yaml **root) {
    QL_TRY(advance(in));
    ql_yaml start = in->place;
    QL_TRY(advance(in));
    while (in->event.type == YAML_DOCUMENT_START_EVENT) {
        ql_yaml marker = in->place;
        QL_TRY(advance(in));
        if (in->event.type == YAML_SCALAR_EVENT && in->event.start_mark.index == in->event.end_mark.index)
            QL_TRY(advance(in));
        else if (*root)
            return ql_yaml_fail(&marker,
                                "a second document begins here; remove the \"---\", or split the file");
        else
            QL_TRY(read_node(in, 0, root));
        QL_TRY(advance(in));
    }
    if (!*root)
        *root = ql_yaml_new(QL_YAML_MAP, NULL, &start);
    return *root ? QL_OK : ql_out_of_memory();
}

static ql_status parse(ql_yaml_input input, ql_yaml **root) {
    reading in = {.input = input, .place.source = input.source, .bulk = input.size};
    if (input.size > QL_YAML_SIZE_LIMIT)
        return ql_yaml_fail(&in.place, "the text is larger than the limit of 1 MiB");
    if (!yaml_parser_initialize(&in.parser))
        return ql_out_of_memory();
    yaml_parser_set_input(&in.parser, feed, &in);
    ql_status status = read_stream(&in, root);
    if (status != QL_OK) {
        ql_yaml_free(*root);
        *root = NULL;
    }
    tdestroy(in.anchors, free);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    return status;
}

ql_status ql_yaml_parse(const char *origin, const char *text, size_t size, ql_yaml **root) {
    *root = NULL;
    text = size ? text : "";
    ql_yaml_source *source = ql_yaml_source_new(origin);
    if (!source)
        return ql_out_of_memory();
    ql_status status = parse((ql_yaml_input){source, text, size, memchr(text, '\n', size) != NULL}, root);
    ql_yaml_source_release(source);
    return status;
}

/* A pipe, such as /dev/stdin, lies in no folder that its author could mean. */
static ql_status find_folder(ql_yaml_source *source) {
    struct stat facts;
    if (stat(source->name, &facts) != 0 || !S_ISREG(facts.st_mode) || strcmp(source->name, "/dev/stdin") == 0)
        return QL_OK;
    char *path = strdup(source->name);
    source->folder = path ? realpath(dirname(path), NULL) : NULL;
    ql_status status =
        source->folder ? QL_OK : ql_fail(QL_SYSTEM, "%s: cannot find its folder: %m", source->name);
    free(path);
    return status;
}

ql_status ql_yaml_load(const char *path, ql_yaml **root) {
    *root = NULL;
    ql_yaml_source *source = ql_yaml_source_new(path);
    if (!source)
        return ql_out_of_memory();
    ql_writer text = {0};
    ql_status status = ql_file_read(path, QL_YAML_SIZE_LIMIT, &text);
    if (status == QL_OK)
        status = find_folder(source);
    if (status == QL_OK)
        status = parse((ql_yaml_input){source, ql_writer_text(&text), text.size, true}, root);
    ql_writer_free(&text);
    ql_yaml_source_release(source);
    return status;
}
