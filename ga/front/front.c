/* No problem has several objectives yet, so no front can be made and the other calls are never reached. */
#include <quadlink/internal/front.h>

static ql_status refuse(void) {
    return ql_fail(QL_INVALID, "this version has no method for several objectives");
}

ql_status ql_front_new(const ql_method *method, ql_front **front) {
    (void)method, *front = NULL;
    return refuse();
}

ql_status ql_front_copy(const ql_front *front, ql_front **copy) {
    (void)front, *copy = NULL;
    return refuse();
}

void ql_front_free(ql_front *front) {
    (void)front;
}

ql_status ql_front_add(ql_front *front, const ql_scored *candidates, size_t count) {
    (void)front, (void)candidates, (void)count;
    return refuse();
}

size_t ql_front_members(ql_front *front, const ql_scored **members) {
    (void)front, *members = NULL;
    return 0;
}

double ql_front_hypervolume(ql_front *front) {
    (void)front;
    return 0;
}

const double *ql_front_reference(const ql_front *front) {
    (void)front;
    return NULL;
}

void ql_front_save(const ql_front *front, ql_writer *out) {
    (void)front, (void)out;
}

ql_status ql_front_load(ql_front *front, ql_reader *in) {
    (void)front, (void)in;
    return refuse();
}
