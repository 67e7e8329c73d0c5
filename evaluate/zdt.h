/* The two-objective test problems of Zitzler, Deb and Thiele (2000). The first gene runs along the front, and
 * the others set the distance from it. */
#ifndef EVALUATE_ZDT_H
#define EVALUATE_ZDT_H

#include <stddef.h>

/* Each takes at least two genes, and writes two values. */
void ql_zdt1(const double *genes, size_t count, double *values);
void ql_zdt2(const double *genes, size_t count, double *values);
void ql_zdt3(const double *genes, size_t count, double *values);
void ql_zdt4(const double *genes, size_t count, double *values);
void ql_zdt6(const double *genes, size_t count, double *values);

#endif
