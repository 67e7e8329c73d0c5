/* Choosing the command, and making sure that its output arrived. */
#include "placement.h"
#include "running.h"
#include "serving.h"
#include "show/terminal.h"

#include <quadlink/internal/settings.h>
#include <quadlink/version.h>

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const ql_command *const commands[] = {
    &ql_command_run,     &ql_command_check,   &ql_command_train,  &ql_command_resume, &ql_command_standby,
    &ql_command_status,  &ql_command_stop,    &ql_command_cancel, &ql_command_eval,   &ql_command_report,
    &ql_command_compare, &ql_command_predict, &ql_command_export, &ql_command_score,  &ql_command_topology,
    &ql_command_launch,  &ql_command_measure, &ql_command_keygen, &ql_command_join,   &ql_command_ratio,
    &ql_command_plan};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_overview(FILE *stream) {
    fputs("Usage: quadlink COMMAND [ARGUMENT]... [FLAG]...\n\n"
          "Searches with a parallel genetic algorithm on a network of transputer-style nodes.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nquadlink COMMAND --help describes a command, and quadlink --version gives the version.\n",
          stream);
}

static bool is(const char *word, const char *name) {
    return strcmp(word, name) == 0;
}

static ql_status find_command(const char *word, const ql_command **command) {
    const char *names[COMMAND_COUNT + 2] = {[COMMAND_COUNT] = "--help", "--version"};
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        *command = commands[i];
        names[i] = commands[i]->name;
        if (is(word, names[i]))
            return QL_OK;
    }
    const char *nearest = ql_nearest_name(word, names, sizeof names / sizeof *names);
    if (nearest)
        return ql_fail(QL_INVALID, "unknown command \"%s\"; did you mean \"%s\"?", word, nearest);
    if (word[0] == '-')
        return ql_fail(QL_INVALID, "the command comes before %s; quadlink --help lists the commands", word);
    if (strstr(word, ".yaml") || strstr(word, ".yml"))
        return ql_fail(QL_INVALID, "unknown command \"%s\"; did you mean \"run %s\"?", word, word);
    return ql_fail(QL_INVALID, "unknown command \"%s\"; quadlink --help lists the commands", word);
}

static int carry_out(const ql_command *command, const ql_arguments *arguments) {
    return ql_flag_value(arguments, QL_FLAG_HELP) ? ql_exit_status(ql_command_help(command))
                                                  : command->run(arguments);
}

static int run_command(const ql_command *command, int argc, const char **argv) {
    ql_arguments arguments;
    ql_status parsed = ql_arguments_parse(command, argc, argv, &arguments);
    bool in_step = ql_joins_step(&arguments);
    int status = QL_EXIT_DONE;
    ql_writer request = {0};
    const char *orphaned_run = in_step ? ql_become_task(argc, argv, &request) : NULL;
    if (orphaned_run) {
        status = ql_stand_by_for_user(orphaned_run, &arguments, true);
    } else if (in_step && ql_job_is_host()) {
        /* Whatever is wrong with the command is for the first task to say. */
        ql_host_settings settings = {0};
        (void)ql_read_host_size(&arguments, &settings);
        status = ql_serve_for_user(&settings);
    } else {
        status = parsed == QL_OK ? carry_out(command, &arguments) : ql_exit_status(parsed);
    }
    if (in_step && !orphaned_run)
        ql_dismiss_step();
    ql_writer_free(&request);
    ql_arguments_clear(&arguments);
    return status;
}

static int dispatch(int argc, const char **argv) {
    if (ql_launch_is_started_host())
        return ql_serve_for_user(&(ql_host_settings){0});
    if (argc < 2) {
        print_overview(stderr);
        return QL_EXIT_BAD_INPUT;
    }
    if (is(argv[1], "--version")) {
        printf("quadlink %s\n", ql_version());
        return QL_EXIT_DONE;
    }
    bool help = is(argv[1], "--help") || is(argv[1], "-h") || is(argv[1], "help");
    if (help && argc == 2) {
        print_overview(stdout);
        return QL_EXIT_DONE;
    }
    const ql_command *command = NULL;
    ql_status status = find_command(argv[help ? 2 : 1], &command);
    if (status != QL_OK)
        return ql_exit_status(status);
    return help ? ql_exit_status(ql_command_help(command)) : run_command(command, argc - 1, argv + 1);
}

/* A standard stream that is closed would lend its number to the next file opened, and our messages would land
 * in a run's history. Opening it the wrong way round keeps the number taken, and every use of it failing. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int ql_cli_main(int argc, const char **argv) {
    occupy_closed_streams();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error with a message, as a full disk is */
    int status = dispatch(argc, argv);
    int lost = ql_exit_status(ql_flush_output());
    return status != QL_EXIT_DONE ? status : lost;
}
