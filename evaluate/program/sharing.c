#include "program/sharing.h"

#include "program/shell_word.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/tree.h>

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_WORDS = 32, MOST_DEPTH = 12, MOST_TEXTS = 2000, LARGEST_SCRIPT = 128 << 10 };

typedef struct {
    ql_shared_files *found;
    const char *folder;
    const ql_bundle *files;
    ql_writer variables;
    ql_writer read_locked; /* the paths that have been read under a lock */
    ql_writer opened;      /* those that have been given a descriptor above 2, as a lock is */
    ql_writer emptied;     /* those of them that were opened to be overwritten */
    bool locks_descriptor, failed;
    int opened_count, depth, texts;
} reading;

/* What a subshell inherits, and does not hand back. */
typedef struct {
    char folder[PATH_MAX]; /* "" at the start. It may be relative, or have unknown parts */
    bool locked;
} shell;

typedef enum { READS, APPENDS, OVERWRITES } use;

static const char *read_text(reading *self, shell *state, const char *text);

static bool is_among(const char *word, const char *spaced_words) {
    size_t length = strlen(word);
    for (const char *at = spaced_words; length > 0 && (at = strstr(at, word)); at++)
        if ((at == spaced_words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static bool is_listed(const ql_writer *list, const char *path) {
    for (size_t at = 0; !list->failed && at < list->size; at += strlen(ql_writer_text(list) + at) + 1)
        if (strcmp(ql_writer_text(list) + at, path) == 0)
            return true;
    return false;
}

static void add(ql_writer *list, const char *text) {
    ql_put_raw(list, text, strlen(text) + 1);
}

/* ---- Paths ---- */

static bool is_below(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

/* A path in a mirrored job's folder becomes relative, since it leads into the mirror. */
static void resolve(const reading *self, const shell *state, const char *word, char path[PATH_MAX]) {
    while (is_below(word, "."))
        word += 1 + strspn(word + 1, "/");
    const char *from = *word == '/' ? "" : state->folder;
    if (snprintf(path, PATH_MAX, "%s%s%s", from, *from && *word ? "/" : "", word) >= PATH_MAX)
        snprintf(path, PATH_MAX, "%c", QL_UNKNOWN_PART);
    if (!self->files && is_below(path, self->folder)) {
        const char *rest = path + strlen(self->folder);
        rest += strspn(rest, "/");
        memmove(path, rest, strlen(rest) + 1);
    }
}

static bool is_fixed_outside(const char *path) {
    return *path == '/' && !strchr(path, QL_UNKNOWN_PART) && !is_below(path, "/proc") &&
           (!is_below(path, "/dev") || is_below(path, "/dev/shm"));
}

/* Machines may share any path but one in /tmp, so such a one is preferred. */
static void note_fixed(reading *self, const char *path) {
    char *fixed = self->found->fixed;
    if (is_fixed_outside(path) && (!*fixed || (is_below(fixed, "/tmp") && !is_below(path, "/tmp"))))
        snprintf(fixed, PATH_MAX, "%s", path);
}

static void note_guarded(reading *self, const char *path) {
    if (*path == '/')
        return;
    if (!*path || strchr(path, '/') || strchr(path, QL_UNKNOWN_PART) || strcmp(path, "..") == 0)
        self->found->guards_unknown = true;
    else if (!is_listed(&self->found->guarded, path))
        add(&self->found->guarded, path);
}

/* A file that is read and then rewritten under a lock is a counter. One that is only written may be a deck.
 */
static void note_use(reading *self, const shell *state, const char *word, use how) {
    char path[PATH_MAX];
    resolve(self, state, word, path);
    if (how == READS) {
        if (state->locked)
            add(&self->read_locked, path);
    } else if (state->locked && (how == APPENDS || is_listed(&self->read_locked, path))) {
        note_guarded(self, path);
    } else if (how == OVERWRITES) {
        self->found->guards_unknown |= state->locked && *path != '/';
        note_fixed(self, path);
    }
}

/* Whether the file is a lock or a deck is known only once the whole script has been read. */
static void note_opening(reading *self, const shell *state, const char *word, use how) {
    char path[PATH_MAX];
    resolve(self, state, word, path);
    self->opened_count += !is_listed(&self->opened, path);
    add(&self->opened, path);
    if (how == OVERWRITES)
        add(&self->emptied, path);
}

/* ---- Commands ---- */

static bool is_shell_script(const char *name, const char *text) {
    const char *ending = strrchr(name, '.');
    if (strncmp(text, "#!", 2) == 0)
        return memmem(text, strcspn(text, "\n"), "sh", 2) != NULL;
    return ending && is_among(ending, ".sh .bash");
}

/* False if the word names no shell script that can be read. One after a variable, as in $HERE/run.sh, is
 * looked for in the job's folder. */
static bool read_script(reading *self, shell *state, const char *word, bool is_for_shell) {
    char name[PATH_MAX], path[PATH_MAX];
    struct stat facts;
    resolve(self, state, word, name);
    const char *unknown = strrchr(name, QL_UNKNOWN_PART),
               *known = unknown ? unknown + 1 + (unknown[1] == '/') : name;
    const ql_bundled *bundled = self->files ? ql_bundle_find(self->files, known) : NULL;
    ql_writer text = {0};
    if (bundled && bundled->size <= LARGEST_SCRIPT)
        ql_put_format(&text, "%.*s", (int)bundled->size, (const char *)bundled->data);
    else if ((*known == '/' || !self->files) &&
             ql_path_join(path, *known == '/' ? "" : self->folder, known) == QL_OK &&
             stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size <= LARGEST_SCRIPT)
        self->failed |= ql_file_read(path, LARGEST_SCRIPT, &text) == QL_NO_MEMORY;
    bool is_script = text.size > 0 && (is_for_shell || is_shell_script(known, ql_writer_text(&text)));
    if (is_script)
        read_text(self, state, ql_writer_text(&text));
    self->failed |= text.failed;
    ql_writer_free(&text);
    return is_script;
}

/* Each list of words ends with NULL. */
static void read_command(reading *self, shell *state, const char *const *words);

static void read_flock(reading *self, shell *state, const char *const *words) {
    bool unlocks = false;
    self->found->locks++;
    for (; *words && **words == '-'; words++) {
        unlocks |= is_among(*words, "-u --unlock");
        words += words[1] && is_among(*words, "-w --wait --timeout -E --conflict-exit-code");
    }
    if (!*words || !words[1]) {
        self->locks_descriptor = true;
        self->found->guards_unknown |= !*words || strspn(*words, "0123456789") == 0;
        state->locked = !unlocks;
        return;
    }
    char path[PATH_MAX];
    resolve(self, state, *words, path);
    note_guarded(self, path);
    shell inner = *state;
    inner.locked = true;
    if (words[2] && is_among(words[1], "-c --command"))
        read_text(self, &inner, words[2]);
    else
        read_command(self, &inner, words + 1);
}

/* Its options are passed over, and a folder as the target gets the source's name. */
static void read_copy(reading *self, const shell *state, const char *const *words) {
    const char *source = NULL, *target = NULL;
    for (; *words; words++) {
        if (is_among(*words, "-t -n"))
            return;
        if (**words != '-') {
            source = target;
            target = *words;
        }
    }
    char path[PATH_MAX];
    struct stat facts;
    if (!source || !*target)
        return;
    resolve(self, state, target, path);
    bool is_folder = target[strlen(target) - 1] == '/' || (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode));
    if (!is_folder || !strchr(basename(source), QL_UNKNOWN_PART))
        note_fixed(self, path);
}

/* False if the command may write files that its words do not show. */
static bool read_known_command(reading *self, shell *state, const char *const *words) {
    const char *name = basename(*words);
    shell inner = *state;
    if (is_among(name, "cd pushd popd")) {
        const char *to = words[1] && words[2] ? words[2] : words[1];
        if (to && *to != '-' && *to != QL_UNKNOWN_PART)
            resolve(self, &inner, to, state->folder);
        else
            snprintf(state->folder, PATH_MAX, "%c", QL_UNKNOWN_PART);
    } else if (strcmp(name, "flock") == 0) {
        read_flock(self, state, words + 1);
    } else if (is_among(name, "sh bash dash ksh zsh . source")) {
        const char *const *operand = words + 1;
        while (*operand && **operand == '-')
            operand++;
        if (*operand && *operand[-1] == '-' && strchr(operand[-1], 'c'))
            return read_text(self, &inner, *operand) != NULL;
        return *operand && read_script(self, is_among(name, ". source") ? state : &inner, *operand, true);
    } else if (strcmp(name, "tee") == 0) {
        bool appends = words[1] && is_among(words[1], "-a --append");
        while (*++words)
            if (**words != '-')
                note_use(self, state, *words, appends ? APPENDS : OVERWRITES);
    } else if (is_among(name, "cp mv")) {
        read_copy(self, state, words + 1);
        return !state->locked;
    } else if (is_among(name, "cat head tail wc grep cut awk sed [ [[ test")) {
        while (*++words) {
            if ((strcmp(name, "sed") == 0 &&
                 (strncmp(*words, "-i", 2) == 0 || strncmp(*words, "--in", 4) == 0)) ||
                (strcmp(name, "awk") == 0 && strstr(*words, "print") && strchr(strstr(*words, "print"), '>')))
                return false;
            note_use(self, state, *words, READS);
        }
    } else if (is_among(name, "ls mkdir")) { /* under a lock, they may be choosing a free name */
        return !state->locked;
    } else if (is_among(name, "for read")) {
        while (*++words)
            ql_put_format(&self->variables, "%s=%c%c", *words, QL_UNKNOWN_PART, 0);
    } else if (!is_among(name,
                         "echo printf date sleep expr bc tr pwd dirname basename hostname set true false "
                         ": exit return fi done case esac")) {
        return read_script(self, &inner, *words, false);
    }
    return true;
}

static void read_command(reading *self, shell *state, const char *const *words) {
    for (; *words; words++) {
        size_t length = ql_shell_name_length(*words);
        if (length > 0 && (*words)[length] == '=')
            add(&self->variables, *words);
        else if (!is_among(*words, "if then elif else while until do ! time exec env export local readonly"))
            break;
    }
    if (!*words || read_known_command(self, state, words))
        return;
    self->found->guards_unknown |= state->locked;
    if (is_fixed_outside(state->folder) && (access(state->folder, W_OK) == 0 || errno == ENOENT))
        note_fixed(self, state->folder);
}

/* ---- Texts ---- */

/* Reads the commands within the word too. */
static const char *read_word(reading *self, shell *state, const char *text, ql_writer *words) {
    ql_writer commands = {0};
    text = ql_shell_word(text, &self->variables, words, &commands);
    if (commands.size > 0)
        read_text(self, state, ql_writer_text(&commands));
    self->failed |= commands.failed || words->failed;
    ql_writer_free(&commands);
    return text;
}

/* `text` is at the sign. A here-document leaves the word that ends it in `ending`. */
static const char *read_redirection(reading *self, shell *state, const char *text, bool is_high,
                                    bool is_errors, ql_writer *ending) {
    size_t signs = strspn(text, "<>&|");
    bool is_document = signs == 2 && text[0] == '<' && text[1] == '<', duplicates = text[signs - 1] == '&';
    use how = *text == '<' ? READS : text[1] == '>' || is_errors ? APPENDS : OVERWRITES;
    text += signs + (is_document && text[signs] == '-');
    ql_writer word = {0};
    text = read_word(self, state, text + strspn(text, " \t"), &word);
    const char *target = ql_writer_text(&word);
    if (is_document)
        add(ending, target);
    else if (duplicates && is_high && *target == '-')
        state->locked = false;
    else if (!duplicates && *target)
        (is_high ? note_opening : note_use)(self, state, target, how);
    ql_writer_free(&word);
    return text;
}

static const char *skip_document(const char *text, const char *ending) {
    for (bool ended = false; *text && !ended; text += *text == '\n') {
        text += strspn(text, "\t");
        size_t length = strcspn(text, "\r\n");
        ended = length == strlen(ending) && strncmp(text, ending, length) == 0;
        text += strcspn(text, "\n");
    }
    return text;
}

/* Reads a command with its redirections, up to the sign that ends it. */
static const char *read_simple(reading *self, shell *state, const char *text, ql_writer *ending) {
    ql_writer all = {0}, word = {0};
    while (*(text += strspn(text, " \t\r")) && !strchr("\n;&|()", *text)) {
        size_t digits = strspn(text, "0123456789");
        if (*text == '#') {
            text += strcspn(text, "\n");
        } else if (text[digits] == '<' || text[digits] == '>') {
            /* In `flock lock echo >>log`, the log is guarded. */
            shell outer = *state;
            bool for_flock = is_listed(&all, "flock") && text[digits + 1] == '>';
            outer.locked |= for_flock;
            text = read_redirection(self, for_flock ? &outer : state, text + digits,
                                    digits > 1 || (digits && *text > '2'), *text == '2', ending);
        } else {
            word.size = 0;
            text = read_word(self, state, text, &word);
            if (*ql_writer_text(&word))
                add(&all, ql_writer_text(&word));
        }
    }
    const char *words[MOST_WORDS + 1] = {NULL};
    for (size_t at = 0, count = 0; !all.failed && at < all.size && count < MOST_WORDS; count++)
        at += strlen(words[count] = ql_writer_text(&all) + at) + 1;
    if (*text != '(') /* or it names a function */
        read_command(self, state, words);
    self->failed |= all.failed;
    ql_writer_free(&all);
    ql_writer_free(&word);
    return text;
}

/* Gives what follows the bracket that closes the text, or its end. */
static const char *read_text(reading *self, shell *state, const char *text) {
    if (self->depth == MOST_DEPTH || ++self->texts > MOST_TEXTS) {
        self->found->guards_unknown = true;
        return text + strlen(text);
    }
    self->depth++;
    ql_writer ending = {0};
    for (int cases = 0; *(text += strspn(text, " \t\r;&|"));) {
        cases += (strncmp(text, "case ", 5) == 0) - (strncmp(text, "esac", 4) == 0);
        if (*text == '\n') {
            text = ending.size > 0 ? skip_document(text + 1, ql_writer_text(&ending)) : text + 1;
            ending.size = 0;
        } else if (*text == '(' || *text == '{') {
            shell inner = *state;
            bool is_subshell = *text == '(';
            text = read_text(self, &inner, text + 1);
            /* A lock outlasts a group unless the group's own redirection opened it. */
            const char *after = text + strspn(text, " \t");
            if (*after >= '3' && *after <= '9')
                inner.locked = state->locked;
            if (!is_subshell)
                *state = inner;
        } else if (*text == ')' || *text == '}') {
            if (*text++ == '}' || cases <= 0)
                break;
        } else {
            text = read_simple(self, state, text, &ending);
        }
    }
    self->failed |= ending.failed;
    ql_writer_free(&ending);
    self->depth--;
    return text;
}

ql_status ql_shared_files_read(ql_shared_files *sharing, const char *command, const char *folder,
                               const ql_bundle *files) {
    *sharing = (ql_shared_files){0};
    reading self = {.found = sharing, .folder = folder, .files = files};
    read_text(&self, &(shell){0}, command);
    /* Of two open files, either may be the lock and the other a deck. */
    sharing->guards_unknown |= self.locks_descriptor && self.opened_count != 1;
    if (self.locks_descriptor)
        note_guarded(&self, ql_writer_text(&self.opened));
    const char *emptied = ql_writer_text(&self.emptied);
    for (size_t at = 0; !self.locks_descriptor && !self.emptied.failed && at < self.emptied.size;
         at += strlen(emptied + at) + 1)
        note_fixed(&self, emptied + at);
    bool failed = self.failed || self.emptied.failed || self.variables.failed || self.read_locked.failed ||
                  self.opened.failed;
    ql_writer_free(&self.variables);
    ql_writer_free(&self.read_locked);
    ql_writer_free(&self.opened);
    ql_writer_free(&self.emptied);
    return failed ? ql_out_of_memory() : ql_writer_status(&sharing->guarded);
}
