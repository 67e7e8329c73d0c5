/* run_job JOB.yaml [KEY VALUE]...: a user's program that runs a job on two hosts, and prints its result. */
#include <quadlink/job.h>

#include <stdio.h>

int main(int argc, char **argv) {
    if (ql_job_is_host())
        return ql_job_serve(NULL) != QL_OK;
    if (argc < 2)
        return 2;
    ql_job *job = NULL;
    ql_result *result = NULL;
    ql_status status = ql_job_load(argv[1], &job);
    for (int i = 2; i + 1 < argc && status == QL_OK; i += 2)
        status = ql_job_set(job, argv[i], argv[i + 1], NULL);
    if (status == QL_OK)
        status = ql_job_run(job, &(ql_job_settings){.no_folder = true, .hosts = 2}, &result);
    if (status == QL_OK)
        fputs(ql_result_json(result), stdout);
    else
        fprintf(stderr, "%s\n", ql_error_text());
    ql_result_free(result);
    ql_job_free(job);
    return status != QL_OK;
}
