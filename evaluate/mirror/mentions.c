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

static ql_status follow(ql_mentions *self, const char *folder, const char *name) {
    enum { MOST_FILES = 200, LARGEST = 1 << 20, LARGEST_TEXT = 128 << 10, ENOUGH_TEXT = 1 << 20 };
    char path[PATH_MAX];
    struct stat facts;
    if (self->files.count == MOST_FILES || ql_path_join(path, folder, name) != QL_OK ||
        stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > LARGEST)
        return QL_OK;
    for (size_t i = 0; i < self->files.count; i++)
        if (strcmp(self->files.items[i], name) == 0)
            return QL_OK;
    QL_TRY(ql_list_reserve(&self->files, 1));
    if (!(self->files.items[self->files.count] = strdup(name)))
        return ql_out_of_memory();
    self->files.count++;
    ql_writer content = {0};
    ql_status status =
        self->text.size < ENOUGH_TEXT ? ql_file_read(path, LARGEST_TEXT, &content) : QL_INVALID;
    if (status == QL_OK && content.size > 0 && !memchr(content.data, 0, content.size)) {
        ql_put_format(&self->text, "%s\n", ql_writer_text(&content));
        if (ql_is_code(path))
            add_code(&self->code, ql_writer_text(&content));
    }
    ql_writer_free(&content);
    return status == QL_NO_MEMORY ? status : QL_OK;
}

/* The text grows as files are found. A path may follow a variable, as in $HERE/run.sh, or be absolute, so
 * each of its tails is tried from the folder. Python names a module without its ending. */
static ql_status follow_all(ql_mentions *self, const char *folder) {
    enum { MOST_WORDS = 20000 };
    for (size_t at = 0, words = 0; at < self->text.size && !self->text.failed && words < MOST_WORDS;) {
        const char *text = ql_writer_text(&self->text) + at;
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
            QL_TRY(follow(self, folder, tail += strspn(tail, "/")));
        if (strpbrk(word, "./"))
            continue;
        memcpy(word + length, ".py", sizeof ".py");
        QL_TRY(follow(self, folder, word));
    }
    return ql_writer_status(&self->text);
}

static int compare_words(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

ql_status ql_mentions_read(ql_mentions *self, const char *command, const char *folder) {
    ql_put_format(&self->text, "%s\n", command);
    ql_put_format(&self->code, "%s\n", command);
    QL_TRY(follow_all(self, folder));
    QL_TRY(ql_writer_status(&self->code));
    ql_put_raw(&self->cut, self->text.data, self->text.size);
    QL_TRY(ql_writer_status(&self->cut));
    char *letters = (char *)self->cut.data;
    for (size_t i = 0; i < self->cut.size; i++) {
        if (!is_in_name(letters[i]))
            letters[i] = '\0';
        else if (i == 0 || !letters[i - 1])
            QL_TRY(ql_list_append(&self->words, letters + i));
    }
    if (self->words.count > 0)
        qsort((void *)self->words.items, self->words.count, sizeof(char *), compare_words);
    return QL_OK;
}

void ql_mentions_clear(ql_mentions *self) {
    ql_writer_free(&self->text);
    ql_writer_free(&self->code);
    ql_writer_free(&self->cut);
    ql_list_free(&self->words);
    for (size_t i = 0; i < self->files.count; i++)
        free(self->files.items[i]);
    ql_list_free(&self->files);
}

/* ---- Asking ---- */

static bool has_word(const ql_mentions *self, const char *word) {
    return self->words.count > 0 && bsearch((const void *)&word, (const void *)self->words.items,
                                            self->words.count, sizeof(char *), compare_words);
}

bool ql_mentions_name(const ql_mentions *self, const char *name) {
    for (const char *letter = name; *letter; letter++)
        if (!is_in_name(*letter))
            return self->text.size > 0 && strstr(ql_writer_text(&self->text), name);
    if (has_word(self, name))
        return true;
    const char *ending = strrchr(name, '.');
    char stem[NAME_MAX + 1];
    if (!ending || strspn(name, "0123456789") >= (size_t)(ending - name))
        return false;
    snprintf(stem, sizeof stem, "%.*s", (int)(ending - name), name);
    return has_word(self, stem);
}

bool ql_mentions_name_with(const ql_mentions *self, const char *name, const char *const *signs) {
    const char *code = self->code.size ? ql_writer_text(&self->code) : "";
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
