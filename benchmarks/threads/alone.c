/* bench_kernel_alone EVALUATIONS: prints the seconds that the kernel needs for so many evaluations of the job
 * in `run`, with nothing around it. */
#include "../rounds.h"
#include "workload.h"

#include <quadlink/internal/pace.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    size_t evaluations = argc == 2 ? strtoul(argv[1], NULL, 10) : 0, done = 0;
    require(evaluations > 0, "give the number of evaluations");
    workload *work = workload_new((shape){64, 32, 10, 1797}, QL_CROSS_ENTROPY);
    ql_time start = ql_real_now();
    for (; done < evaluations; done += CANDIDATES)
        workload_score(work);
    printf("%f\n", (double)(ql_real_now() - start) * 1e-9 * (double)evaluations / (double)done);
    workload_free(work);
    return 0;
}
