/* The process in which a node's library runs; see process/protocol.h. */
#include "helper/roles.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int fitness_function(const double *x, size_t count, double *values);

static _Noreturn void give_up(int answers, const char *reason, const char *advice) {
    dprintf(answers, "FAIL %s%s\n", reason, advice);
    _exit(EXIT_FAILURE);
}

/* The library works on copies, so that a write past its arrays does not reach another candidate's. */
static void score_batch(fitness_function *fitness, ql_loader_batch *batch, double *genes, double *values) {
    size_t gene_count = batch->gene_count, value_count = batch->value_count;
    for (size_t i = batch->next; i < batch->count; i++) {
        double *row = batch->rows + i * ql_loader_row_length(gene_count, value_count);
        memcpy(genes, row, gene_count * sizeof *genes);
        memcpy(values, row + gene_count, value_count * sizeof *values);
        row[gene_count + value_count] = fitness(genes, gene_count, values);
        memcpy(row + gene_count, values, value_count * sizeof *values);
        atomic_store_explicit(&batch->begun_ns, ql_monotonic_ns(), memory_order_relaxed);
        atomic_store_explicit(&batch->next, i + 1, memory_order_release);
    }
}

_Noreturn void ql_loader_main(void) {
    /* What the library reads or prints must not mix with our messages. */
    int orders = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, QL_LOADER_MEMORY + 1);
    int answers = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, QL_LOADER_MEMORY + 1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGSEGV, SIG_DFL); /* a sanitizer would turn it into an exit status */

    struct stat facts;
    ql_loader_batch *batch =
        fstat(QL_LOADER_MEMORY, &facts) == 0
            ? mmap(NULL, (size_t)facts.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, QL_LOADER_MEMORY, 0)
            : MAP_FAILED;
    close(QL_LOADER_MEMORY);
    if (batch == MAP_FAILED)
        give_up(answers, "out of memory", "");
    double *genes = calloc(batch->gene_count, sizeof *genes),
           *values = calloc(batch->value_count, sizeof *values);
    if (!genes || !values)
        give_up(answers, "out of memory", "");
    void *library = dlopen(batch->library, RTLD_NOW);
    if (!library)
        give_up(answers, dlerror(), "");
    fitness_function *fitness = (fitness_function *)dlsym(library, "quadlink_fitness");
    if (!fitness)
        give_up(answers, "it has no function quadlink_fitness", "; in C++, declare that extern \"C\"");

    static const char done[] = "RESULT\n";
    while (write(answers, done, strlen(done)) > 0 && ql_read_whole(orders, &(char){0}, 1))
        score_batch(fitness, batch, genes, values);
    dlclose(library);
    fflush(NULL);
    _exit(EXIT_SUCCESS);
}
