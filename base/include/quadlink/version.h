/* Which release this is.
 *
 * A program written or built against one release works with every later one. Functions and constants are
 * added, but none is removed or changed, and a struct that the caller makes keeps its size: zero it whole, as
 * an initialiser does, and a setting that takes the place of a `reserved` field has its default. */
#ifndef QUADLINK_VERSION_H
#define QUADLINK_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library that is running, such as "1.2.3". */
const char *ql_version(void);

#ifdef __cplusplus
}
#endif

#endif
