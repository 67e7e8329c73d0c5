#include "launch/onlooker.h"

#include "launch/orders.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool ql_is_interrupted(const ql_onlooker *onlooker) {
    return ql_orders_withdrawn() || (onlooker->interrupted && onlooker->interrupted(onlooker->context));
}

void ql_say_line(const char *line, void *onlooker) {
    static pthread_mutex_t floor = PTHREAD_MUTEX_INITIALIZER;
    const ql_onlooker *listener = onlooker;
    if (!listener->say)
        return;
    pthread_mutex_lock(&floor);
    listener->say(line, listener->context);
    pthread_mutex_unlock(&floor);
}

void ql_say(const ql_onlooker *onlooker, const char *format, ...) {
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) >= 0) {
        ql_say_line(line, (void *)onlooker);
        free(line);
    }
    va_end(arguments);
}
