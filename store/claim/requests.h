/* A request is an empty file in the folder of the root's epoch, so a later root never sees it. It is called
 * ask-stop-0-TAG or ask-cancel-ID-TAG, where the tag is the sender's own. The root answers by renaming it,
 * with "yes" or "no" in place of "ask". */
#ifndef STORE_CLAIM_REQUESTS_H
#define STORE_CLAIM_REQUESTS_H

#include <quadlink/internal/claim.h>

/* `place` is the epoch's folder. */
bool ql_requests_are_waiting(const char *place);
ql_status ql_requests_answer(const char *place, ql_request_handler *handle, void *context);
/* Gives the senders up to a second to take their answers, which go when the root does. */
void ql_requests_await_senders(const char *place);

#endif
