#include "launch/callbacks.h"

#include "launch/interruption.h"
#include "launch/orders.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool ql_is_interrupted(const ql_launch_callbacks *callbacks) {
    return ql_launch_was_interrupted() || ql_orders_withdrawn() ||
           (callbacks->interrupted && callbacks->interrupted(callbacks->context));
}

void ql_say_line(const char *line, void *callbacks) {
    static pthread_mutex_t floor = PTHREAD_MUTEX_INITIALIZER;
    const ql_launch_callbacks *listener = callbacks;
    if (!listener->say)
        return;
    pthread_mutex_lock(&floor);
    listener->say(line, listener->context);
    pthread_mutex_unlock(&floor);
}

void ql_say(const ql_launch_callbacks *callbacks, const char *format, ...) {
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) >= 0) {
        ql_say_line(line, (void *)callbacks);
        free(line);
    }
    va_end(arguments);
}
