#include "program/sources.h"

#include <stdio.h>
#include <unistd.h>

static const char separators[] = " \t\r\n;&|()<>`=";

/* Whether any of these stands before the next word. */
static bool gap_holds(const char *text, const char *letters) {
    return strcspn(text, letters) < strspn(text, separators);
}

/* A dot runs a file only at the start of a command. Elsewhere it is the working folder. */
static bool is_interpreter(const char *word, bool starts_command) {
    static const char *const names[] = {"bash", "node", "perl", "python", "python3", "ruby", "sh", "source"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(basename(word), names[i]) == 0)
            return true;
    return starts_command && strcmp(word, ".") == 0;
}

/* Takes the next word without its quotes, and gives the rest of the text. */
static const char *next_word(const char *text, char word[PATH_MAX]) {
    size_t length = 0;
    text += strspn(text, separators);
    for (char quote = 0; *text && (quote || !strchr(separators, *text)); text++) {
        if (quote ? *text == quote : *text == '"' || *text == '\'') {
            quote = (char)(quote ? '\0' : *text);
            continue;
        }
        text += *text == '\\' && !quote && text[1];
        if (length + 1 < PATH_MAX)
            word[length++] = *text;
    }
    word[length] = '\0';
    return text;
}

bool ql_is_written_by_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && ql_author_of(path, &facts) != QL_BY_USER;
}

/* The path appears in messages, so it has no doubled slash or "./" where its parts meet. */
static bool locate(char path[PATH_MAX], const char *folder, const char *word) {
    if (word[0] == '/' || !folder)
        return word[0] == '/' && ql_path_join(path, "", word) == QL_OK;
    while (word[0] == '.' && word[1] == '/')
        word += 1 + strspn(word + 1, "/");
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, word) < PATH_MAX;
}

ql_status ql_visit_scripts(const ql_program *program, const char *folder, ql_source_visitor *visit,
                           void *context) {
    char word[PATH_MAX], path[PATH_MAX];
    bool after_interpreter = false;
    for (const char *text = program->keys.text; *text;) {
        bool starts_command = text == program->keys.text || gap_holds(text, "\n;&|(`");
        bool interpreted = after_interpreter && !starts_command && !gap_holds(text, ">");
        text = next_word(text, word);
        after_interpreter = is_interpreter(word, starts_command);
        if (!locate(path, folder, word))
            continue;
        /* A command names its logs and outputs too, and those change in every run. So only code counts. */
        if (ql_is_code(path) || (interpreted && *word && access(path, R_OK) == 0))
            QL_TRY(visit(&(ql_fitness_source){.key = ql_program_key(program),
                                              .name = word,
                                              .path = path,
                                              .written = ql_is_written_by_program(path)},
                         context));
    }
    return ql_decks_visit(&program->decks, visit, context);
}

ql_status ql_visit_files(const ql_problem *problem, ql_source_visitor *visit, void *context) {
    const ql_program *program = (const ql_program *)problem;
    for (size_t i = 0; i < program->bundle.count; i++) {
        const ql_bundled *file = &program->bundle.entries[i];
        if (!file->is_folder)
            QL_TRY(visit(
                &(ql_fitness_source){
                    .key = "files", .name = file->name, .data = file->data, .size = file->size},
                context));
    }
    return QL_OK;
}

ql_status ql_visit_files_and_scripts(const ql_problem *problem, ql_source_visitor *visit, void *context) {
    QL_TRY(ql_visit_files(problem, visit, context));
    const ql_program *program = (const ql_program *)problem;
    /* With `files`, a relative path leads to one of those. */
    return ql_visit_scripts(program, program->keys.files ? NULL : program->keys.folder, visit, context);
}
