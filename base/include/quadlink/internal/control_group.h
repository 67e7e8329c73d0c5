/* The limits that a control group sets, as containers, systemd and batch systems do. Versions 1 and 2 are
 * both read, and the limits of a group's ancestors bind too. */
#ifndef QUADLINK_INTERNAL_CONTROL_GROUP_H
#define QUADLINK_INTERNAL_CONTROL_GROUP_H

/* Each is INFINITY where there is no limit. */
typedef struct {
    double memory_bytes;
    double cores; /* the quota of processor time, over its period */
} ql_group_limits;

/* This program's, as they were at the first call. */
ql_group_limits ql_control_group_limits(void);

/* From files like /proc/self/cgroup and /proc/self/mountinfo. What cannot be read sets no limit. */
ql_group_limits ql_control_group_read(const char *membership, const char *mounts);

#endif
