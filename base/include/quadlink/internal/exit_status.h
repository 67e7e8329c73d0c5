/* The exit statuses to which shells give a meaning. */
#ifndef QUADLINK_INTERNAL_EXIT_STATUS_H
#define QUADLINK_INTERNAL_EXIT_STATUS_H

enum {
    QL_EXIT_CANNOT_RUN = 126,
    QL_EXIT_NOT_FOUND = 127,
    QL_EXIT_SIGNALLED = 128 /* plus the signal's number */
};

#endif
