#include "launch/launchers/launcher.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

int ql_environment_number(const char *name) {
    const char *text = getenv(name);
    if (!text || !isdigit((unsigned char)*text))
        return -1;
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    return *end || number > INT_MAX ? -1 : (int)number;
}
