/* The nodes' side of a search's tasks. */
#ifndef JOB_SEARCH_SERVICE_H
#define JOB_SEARCH_SERVICE_H

#include <quadlink/internal/farm.h>

/* Their set-up blob is what ql_job_encode wrote. Only the second takes spans, so no message can pass for a
 * pointer. */
extern const ql_service ql_search_service, ql_in_place_service;

#endif
