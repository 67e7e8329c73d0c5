/* Guessing what a misspelt name meant. */
#include <quadlink/internal/settings.h>

#include <ctype.h>

enum { LONGEST = 63, MOST_LISTED = 24 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *ql_nearest_name(const char *word, const char *const *names, size_t count) {
    size_t length = strnlen(word, LONGEST + 1);
    if (length > LONGEST)
        return NULL;
    const char *nearest = NULL;
    size_t to_beat = smaller(length / 3, 3) + 1;
    for (size_t i = 0; i < count; i++) {
        size_t name_length = strnlen(names[i], LONGEST + 1);
        size_t distance =
            name_length > LONGEST ? SIZE_MAX : edit_distance(word, length, names[i], name_length);
        if (distance < to_beat) {
            nearest = names[i];
            to_beat = distance;
        }
    }
    return nearest;
}

void ql_put_suggestion(ql_writer *out, const char *word, const char *const *names, size_t count) {
    const char *nearest = ql_nearest_name(word, names, count);
    if (nearest) {
        ql_put_format(out, "did you mean \"%s\"?", nearest);
        return;
    }
    ql_put_format(out, "expected%s", count ? "" : " none");
    for (size_t i = 0; i < smaller(count, MOST_LISTED); i++)
        ql_put_format(out, "%s%s", i == 0 ? " " : i + 1 == count ? " or " : ", ", names[i]);
    if (count > MOST_LISTED)
        ql_put_format(out, " or one of %zu others", count - MOST_LISTED);
}

void ql_error_suggest(const char *word, const char *const *names, size_t count) {
    ql_writer advice = {0};
    ql_put_suggestion(&advice, word, names, count);
    if (!advice.failed)
        ql_error_format("%s; %s", ql_error_text(), ql_writer_text(&advice));
    ql_writer_free(&advice);
}

ql_status ql_yaml_check_spelling(const ql_yaml *map, const char *const *names, size_t count) {
    for (size_t i = 0; map->kind == QL_YAML_MAP && i < map->count; i++) {
        const char *key = map->keys[i]->text, *nearest = ql_nearest_name(key, names, count);
        if (nearest)
            return ql_yaml_fail(map->keys[i], "unknown key \"%s\"; did you mean \"%s\"?", key, nearest);
    }
    return QL_OK;
}
