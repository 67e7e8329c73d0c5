#include "mirror/mentions.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/tree.h>

#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static bool has_script_ending(const char *path) {
    static const char *const endings[] = {".awk",  ".bash", ".c",  ".cpp", ".f",   ".f90", ".go",  ".jar",
                                          ".java", ".jl",   ".js", ".lua", ".m",   ".mjs", ".php", ".pl",
                                          ".py",   ".r",    ".rb", ".sh",  ".tcl", ".ts",  ".wls", ".zsh"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

bool ql_is_code(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char start[4] = "";
    bool marked = read(file, start, sizeof start) > 0 &&
                  (memcmp(start, "#!", 2) == 0 || memcmp(start, "\177ELF", 4) == 0);
    close(file);
    return marked || has_script_ending(path);
}

static bool is_in_name(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || (unsigned char)letter >= 0x80 ||
           (letter && strchr("_.-", letter));
}

/* ---- Reading ---- */

static void add_code(ql_writer *code, const char *text) {
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        if (text[strspn(text, " \t")] != '#')
            ql_put_format(code, "%.*s\n", (int)length, text);
    }
}

static ql_status follow(ql_mentions *mentions, const char *folder, const char *name) {
    enum { MOST_FILES = 200, LARGEST = 1 << 20, LARGEST_TEXT = 128 << 10, ENOUGH_TEXT = 1 << 20 };
    char path[PATH_MAX];
    struct stat facts;
    if (mentions->files.count == MOST_FILES || ql_path_join(path, folder, name) != QL_OK ||
        stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > LARGEST)
        return QL_OK;
    for (size_t i = 0; i < mentions->files.count; i++)
        if (strcmp(mentions->files.items[i], name) == 0)
            return QL_OK;
    QL_TRY(ql_list_reserve(&mentions->files, 1));
    if (!(mentions->files.items[mentions->files.count] = strdup(name)))
        return ql_out_of_memory();
    mentions->files.count++;
    ql_writer content = {0};
    ql_status status =
        mentions->text.size < ENOUGH_TEXT ? ql_file_read(path, LARGEST_TEXT, &content) : QL_INVALID;
    if (status == QL_OK && content.size > 0 && !memchr(content.data, 0, content.size)) {
        ql_put_format(&mentions->text, "%s\n", ql_writer_text(&content));
        if (ql_is_code(path))
            add_code(&mentions->code, ql_writer_text(&content));
    }
    ql_writer_free(&content);
    return status == QL_NO_MEMORY ? status : QL_OK;
}

/* The text grows as files are found. A path may follow a variable, as in $HERE/run.sh, or be absolute, so
 * each of its tails is tried from the folder. Python names a module without its ending. */
static ql_status follow_all(ql_mentions *mentions, const char *folder) {
    enum { MOST_WORDS = 20000 };
    for (size_t at = 0, words = 0;
         at < mentions->text.size && !mentions->text.failed && words < MOST_WORDS;) {
        const char *text = ql_writer_text(&mentions->text) + at;
        size_t length = 0;
        while (is_in_name(text[length]) || text[length] == '/')
            length++;
        at += length + 1;
        char word[PATH_MAX];
        if (length == 0 || length + sizeof ".py" > sizeof word || strspn(text, "0123456789.eE-") >= length)
            continue;
        words++;
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        for (const char *tail = word; tail; tail = strchr(tail, '/'))
            QL_TRY(follow(mentions, folder, tail += strspn(tail, "/")));
        if (strpbrk(word, "./"))
            continue;
        memcpy(word + length, ".py", sizeof ".py");
        QL_TRY(follow(mentions, folder, word));
    }
    return ql_writer_status(&mentions->text);
}

void ql_mentions_add_upward_lines(ql_mentions *mentions, const char *text, size_t size) {
    enum { MOST_BYTES = 16 << 10 };
    for (const char *end = text + size, *found; (found = memmem(text, (size_t)(end - text), "../", 3));) {
        const char *before = memrchr(text, '\n', (size_t)(found - text)), *start = before ? before + 1 : text;
        const char *after = memchr(found, '\n', (size_t)(end - found));
        text = after ? after : end;
        if (mentions->text.size + (size_t)(text - start) > MOST_BYTES)
            continue;
        ql_put_format(&mentions->text, "%.*s\n", (int)(text - start), start);
        ql_put_format(&mentions->code, "%.*s\n", (int)(text - start), start);
    }
}

static int compare_words(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

ql_status ql_mentions_read(ql_mentions *mentions, const char *command, const char *folder) {
    ql_put_format(&mentions->text, "%s\n", command);
    ql_put_format(&mentions->code, "%s\n", command);
    QL_TRY(follow_all(mentions, folder));
    QL_TRY(ql_writer_status(&mentions->code));
    ql_put_raw(&mentions->cut, mentions->text.data, mentions->text.size);
    QL_TRY(ql_writer_status(&mentions->cut));
    char *letters = (char *)mentions->cut.data;
    for (size_t i = 0; i < mentions->cut.size; i++) {
        if (!is_in_name(letters[i]))
            letters[i] = '\0';
        else if (i == 0 || !letters[i - 1])
            QL_TRY(ql_list_append(&mentions->words, letters + i));
    }
    if (mentions->words.count > 0)
        qsort((void *)mentions->words.items, mentions->words.count, sizeof(char *), compare_words);
    return QL_OK;
}

void ql_mentions_clear(ql_mentions *mentions) {
    ql_writer_free(&mentions->text);
    ql_writer_free(&mentions->code);
    ql_writer_free(&mentions->cut);
    ql_writer_free(&mentions->guarded);
    ql_writer_free(&mentions->own_files);
    ql_list_free(&mentions->words);
    for (size_t i = 0; i < mentions->files.count; i++)
        free(mentions->files.items[i]);
    ql_list_free(&mentions->files);
}

/* ---- Asking ---- */

static bool has_word(const ql_mentions *mentions, const char *word) {
    return mentions->words.count > 0 && bsearch((const void *)&word, (const void *)mentions->words.items,
                                                mentions->words.count, sizeof(char *), compare_words);
}

bool ql_mentions_name(const ql_mentions *mentions, const char *name) {
    for (const char *letter = name; *letter; letter++)
        if (!is_in_name(*letter))
            return mentions->text.size > 0 && strstr(ql_writer_text(&mentions->text), name);
    if (has_word(mentions, name))
        return true;
    const char *ending = strrchr(name, '.');
    char stem[NAME_MAX + 1];
    if (!ending || strspn(name, "0123456789") >= (size_t)(ending - name))
        return false;
    snprintf(stem, sizeof stem, "%.*s", (int)(ending - name), name);
    return has_word(mentions, stem);
}

bool ql_mentions_name_with(const ql_mentions *mentions, const char *name, const char *const *signs) {
    const char *code = mentions->code.size ? ql_writer_text(&mentions->code) : "";
    for (const char *found = code; (found = strstr(found, name)); found++) {
        if ((found > code && is_in_name(found[-1])) || is_in_name(found[strlen(name)]))
            continue;
        const char *start = memrchr(code, '\n', (size_t)(found - code));
        start = start ? start + 1 : code;
        for (const char *const *sign = signs; *sign; sign++)
            if (memmem(start, strcspn(start, "\n"), *sign, strlen(*sign)))
                return true;
    }
    return false;
}
