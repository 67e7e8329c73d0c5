#include <quadlink/internal/numeral.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t c_locale;

static void open_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* built in, so this allocates nothing */
}

locale_t ql_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return c_locale;
}

ql_numeral ql_number_format(double value, int digits) {
    ql_numeral numeral;
    locale_t before = uselocale(ql_plain_locale());
    for (int tried = digits > 0 ? digits : 15;; tried++) {
        snprintf(numeral.text, sizeof numeral.text, "%.*g", tried < 17 ? tried : 17, value);
        if (digits > 0 || tried == 17 || strtod(numeral.text, NULL) == value)
            break;
    }
    uselocale(before);
    return numeral;
}
