#include "command.h"

#include <quadlink/internal/settings.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLAG_LIMIT = 64 };

static const struct poptOption help_flags[] = {
    {"help", 'h', POPT_ARG_NONE, NULL, QL_FLAG_HELP, "show this help", NULL},
    POPT_TABLEEND,
};

/* A command's own flags and those that every command has. */
#define ALL_FLAGS(command)                                                                                   \
    { QL_FLAG_GROUP((command)->flags, NULL), QL_FLAG_GROUP(help_flags, "Help:"), POPT_TABLEEND }

static size_t collect_names(const struct poptOption *table, const char **names, size_t count) {
    for (; table->longName || table->arg; table++) {
        if (!table->longName)
            count = collect_names(table->arg, names, count);
        else if (count < FLAG_LIMIT)
            names[count++] = table->longName;
    }
    return count;
}

static ql_status refuse_unknown(const ql_command *command, const struct poptOption *table,
                                const char *typed) {
    const char *names[FLAG_LIMIT];
    size_t count = collect_names(table, names, 0);
    char flag[80];
    snprintf(flag, sizeof flag, "%.*s", (int)strcspn(typed, "="), typed);
    const char *nearest = ql_nearest_name(flag + strspn(flag, "-"), names, count);
    if (nearest)
        return ql_fail(QL_INVALID, "unknown flag %s; did you mean --%s?", flag, nearest);
    return ql_fail(QL_INVALID, "unknown flag %s; quadlink %s --help lists the flags", flag, command->name);
}

static ql_status read_flags(poptContext context, const ql_command *command, const struct poptOption *table,
                            ql_arguments *arguments) {
    int code = 0;
    while ((code = poptGetNextOpt(context)) > 0) {
        ql_given_flag *flags = reallocarray(arguments->flags, arguments->flag_count + 1, sizeof *flags);
        if (!flags)
            return ql_out_of_memory();
        arguments->flags = flags;
        char *value = poptGetOptArg(context);
        flags[arguments->flag_count++] = (ql_given_flag){(ql_flag)code, value};
        /* Otherwise `--out --json` would make a folder of that name. After an = the value is surely meant. */
        if (value && strncmp(value, "--", 2) == 0 &&
            strcmp(value, poptBadOption(context, POPT_BADOPTION_NOALIAS)) == 0)
            return ql_fail(QL_INVALID,
                           "the flag before %s needs a value; if this is it, join the two with =", value);
    }
    if (code == -1)
        return QL_OK;
    const char *typed = poptBadOption(context, POPT_BADOPTION_NOALIAS);
    if (code == POPT_ERROR_BADOPT)
        return refuse_unknown(command, table, typed);
    const char *cause = code == POPT_ERROR_NOARG         ? "needs a value"
                        : code == POPT_ERROR_UNWANTEDARG ? "takes no value"
                                                         : poptStrerror(code);
    return ql_fail(QL_INVALID, "%.*s %s; see quadlink %s --help", (int)strcspn(typed, "="), typed, cause,
                   command->name);
}

static ql_status read_operands(poptContext context, const ql_command *command, ql_arguments *arguments) {
    size_t named = 0;
    while (named < QL_OPERAND_LIMIT && command->operands[named])
        named++;
    for (size_t i = 0; i < named || (command->repeats_operand && poptPeekArg(context)); i++) {
        const char *operand = poptGetArg(context);
        if (!operand)
            return ql_fail(QL_INVALID, "%s needs %s; see quadlink %s --help", command->name,
                           command->repeats_operand && i > 0 ? "more than one" : command->operands[i],
                           command->name);
        if (!(arguments->operands[arguments->operand_count++] = strdup(operand)))
            return ql_out_of_memory();
    }
    const char *extra = poptGetArg(context);
    if (extra && strchr(extra, '='))
        return ql_fail(QL_INVALID, "unexpected argument \"%s\"; each key needs a --set of its own", extra);
    if (extra)
        return ql_fail(QL_INVALID, "unexpected argument \"%s\"; see quadlink %s --help", extra,
                       command->name);
    return QL_OK;
}

/* Flags end at the first other word, so what is left is the end of argv. */
static ql_status read_program(poptContext context, const char **argv_end, ql_arguments *arguments) {
    ptrdiff_t count = 0;
    while (poptGetArg(context))
        count++;
    if (count == 0)
        return ql_fail(QL_INVALID, "%s needs a program after --; see quadlink %s --help",
                       arguments->command->name, arguments->command->name);
    arguments->program = argv_end - count;
    return QL_OK;
}

/* With POSIXLY_CORRECT or POSIX_ME_HARDER set, popt ends the flags at the first operand, and it has no
 * setting against that. The environment is hidden only while it looks, and before any other thread has
 * started. NULL if memory is short. */
static poptContext open_context(int argc, const char **argv, const struct poptOption *table, unsigned flags) {
    char **environment = environ;
    environ = (char *[]){NULL};
    poptContext context = poptGetContext(NULL, argc, argv, table, flags);
    environ = environment;
    return context;
}

ql_status ql_arguments_parse(const ql_command *command, int argc, const char **argv,
                             ql_arguments *arguments) {
    *arguments = (ql_arguments){.command = command,
                                .operands = (char **)calloc((size_t)argc + QL_OPERAND_LIMIT, sizeof(char *))};
    if (!arguments->operands)
        return ql_out_of_memory();
    for (int i = 0; command->may_take_program && i + 1 < argc; i++)
        if (strcmp(argv[i], "--") == 0) {
            arguments->program = argv + i + 1;
            argc = i;
        }
    const struct poptOption table[] = ALL_FLAGS(command);
    poptContext context = open_context(
        argc, argv, table, POPT_CONTEXT_NO_EXEC | (command->takes_program ? POPT_CONTEXT_POSIXMEHARDER : 0));
    if (!context)
        return ql_out_of_memory();
    ql_status status = read_flags(context, command, table, arguments);
    if (status == QL_OK && !ql_flag_value(arguments, QL_FLAG_HELP))
        status = command->takes_program ? read_program(context, argv + argc, arguments)
                                        : read_operands(context, command, arguments);
    poptFreeContext(context);
    return status;
}

void ql_arguments_clear(ql_arguments *arguments) {
    for (size_t i = 0; i < arguments->operand_count; i++)
        free(arguments->operands[i]);
    free((void *)arguments->operands);
    for (size_t i = 0; i < arguments->flag_count; i++)
        free(arguments->flags[i].value);
    free(arguments->flags);
    *arguments = (ql_arguments){0};
}

const char *ql_flag_value(const ql_arguments *arguments, ql_flag flag) {
    for (size_t i = arguments->flag_count; i-- > 0;)
        if (arguments->flags[i].flag == flag)
            return arguments->flags[i].value ? arguments->flags[i].value : "";
    return NULL;
}

ql_status ql_parse_count(const char *text, const char *name, int most, int *count) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > most)
        return ql_fail(QL_INVALID, "%s: expected a whole number from 1 to %d, not \"%s\"", name, most, text);
    *count = (int)number;
    return QL_OK;
}

ql_status ql_read_count(const ql_arguments *arguments, ql_flag flag, const char *name, int most, int *count) {
    const char *text = ql_flag_value(arguments, flag);
    return text ? ql_parse_count(text, name, most, count) : QL_OK;
}

ql_status ql_read_duration(const ql_arguments *arguments, ql_flag flag, const char *name,
                           int64_t *duration_ns) {
    const char *text = ql_flag_value(arguments, flag);
    if (!text)
        return QL_OK;
    ql_yaml *value = NULL;
    QL_TRY(ql_yaml_parse(name, text, strlen(text), &value));
    ql_status status = ql_yaml_duration(value, "the time", duration_ns);
    if (status == QL_OK && *duration_ns <= 0)
        status = ql_yaml_fail(value, "the time must be longer than zero, such as 30s");
    ql_yaml_free(value);
    return status;
}

ql_status ql_refuse_folder(const ql_arguments *arguments, const char *advice) {
    struct stat facts;
    if (stat(arguments->operands[0], &facts) != 0 || !S_ISDIR(facts.st_mode))
        return QL_OK;
    return ql_fail(QL_INVALID, "%s is a folder; %s", arguments->operands[0], advice);
}

ql_status ql_assignment_parse(const char *text, ql_assignment *assignment) {
    static const char flag[] = "--set ";
    const char *sign = strchr(text, '=');
    if (!sign)
        return ql_fail(QL_INVALID, "--set %s: write KEY=VALUE, with no space around the =", text);
    if (asprintf(&assignment->origin, "%s%.*s", flag, (int)(sign - text), text) < 0)
        return ql_out_of_memory();
    assignment->key = assignment->origin + strlen(flag);
    assignment->value = sign + 1;
    return QL_OK;
}

static void put_usage(const ql_command *command, ql_writer *out) {
    ql_put_format(out, "%s%s", command->name, command->takes_program ? " [FLAG]... --" : "");
    for (size_t i = 0; i < QL_OPERAND_LIMIT && command->operands[i]; i++)
        ql_put_format(out, " %s", command->operands[i]);
    ql_put_format(out, " %s\n\n%s", command->takes_program ? "[ARGUMENT]..." : "[FLAG]...", command->details);
}

ql_status ql_command_help(const ql_command *command) {
    const struct poptOption table[] = ALL_FLAGS(command);
    const char *argv[] = {"quadlink", NULL};
    ql_writer usage = {0};
    put_usage(command, &usage);
    poptContext context = usage.failed ? NULL : poptGetContext(NULL, 1, argv, table, 0);
    if (context) {
        poptSetOtherOptionHelp(context, ql_writer_text(&usage));
        poptPrintHelp(context, stdout, 0);
    }
    ql_status status = context ? QL_OK : ql_out_of_memory();
    poptFreeContext(context);
    ql_writer_free(&usage);
    return status;
}
