#ifndef TESTS_FAULTS_WRAP_H
#define TESTS_FAULTS_WRAP_H

/* Begins the definition of a stand-in for a function that CMakeLists.txt has the linker wrap. The function
 * itself is then real_NAME. */
#define STAND_IN(type, name, ...)                                                                            \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                  \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                  \
    type wrap_##name(__VA_ARGS__)

#endif
