/* pipe REQUESTS PROGRAM...: the peer. Writes each line of a file to a program, waits for its answer, and does
 * nothing else. Prints the answers in a second, from the program's start to its last. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void die(const char *what) {
    perror(what);
    exit(EXIT_FAILURE);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static pid_t start(char **words, int *to_program, int *from_program) {
    int in[2], out[2];
    pid_t program;
    posix_spawn_file_actions_t actions;
    if (pipe2(in, O_CLOEXEC) != 0 || pipe2(out, O_CLOEXEC) != 0 ||
        posix_spawn_file_actions_init(&actions) != 0)
        die("pipe");
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    if (posix_spawnp(&program, words[0], &actions, NULL, words, environ) != 0)
        die(words[0]);
    close(in[0]);
    close(out[1]);
    *to_program = in[1];
    *from_program = out[0];
    return program;
}

static void await_answer(int from_program) {
    char answer[256];
    ssize_t got;
    do {
        if ((got = read(from_program, answer, sizeof answer)) <= 0)
            die("the program did not answer");
    } while (answer[got - 1] != '\n');
}

int main(int argc, char **argv) {
    FILE *file = argc > 2 ? fopen(argv[1], "re") : NULL;
    char *requests = NULL;
    if (!file || getdelim(&requests, &(size_t){0}, '\0', file) < 0)
        die("usage: pipe REQUESTS PROGRAM...");
    fclose(file);
    int to_program, from_program;
    double begun = now(), count = 0;
    pid_t program = start(argv + 2, &to_program, &from_program);
    for (const char *line = requests, *end; (end = strchr(line, '\n')); line = end + 1, count++) {
        if (write(to_program, line, (size_t)(end + 1 - line)) < 0)
            die("write");
        await_answer(from_program);
    }
    printf("%.0f\n", count / (now() - begun));
    close(to_program);
    waitpid(program, NULL, 0);
    free(requests);
    return EXIT_SUCCESS;
}
