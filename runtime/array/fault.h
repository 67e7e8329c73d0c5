/* Sections that could not be made. Such an array has no elements and keeps its own cause, since the caller's
 * last error may be another by the time that it is used. */
#ifndef RUNTIME_ARRAY_FAULT_H
#define RUNTIME_ARRAY_FAULT_H

#include <quadlink/array.h>

/* `format` is a literal with up to four %td, for the numbers that follow it. */
#define QL_FAULTY_ARRAY(format, ...) ((ql_array){.fault = (format), .range.first = {__VA_ARGS__}})

#endif
