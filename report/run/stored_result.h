/* Reading a run folder's result.json. */
#ifndef REPORT_RUN_STORED_RESULT_H
#define REPORT_RUN_STORED_RESULT_H

#include <quadlink/internal/json.h>

/* Says why, if the folder holds no run, whether ended or not. */
ql_status ql_refuse_unless_run(const char *folder);
/* Its members are not checked. Release the result either way. */
ql_status ql_stored_result_read(const char *folder, json_t **result);
/* Fails, saying that the file is damaged. */
ql_status ql_stored_result_refuse(const char *folder, const char *cause);

#endif
