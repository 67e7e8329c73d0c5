/* A parsed expression. Operators of one level form a chain, so the tree is only as deep as the nesting. */
#ifndef BASE_EXPRESSION_TREE_H
#define BASE_EXPRESSION_TREE_H

#include <quadlink/internal/expression.h>
#include <quadlink/internal/list.h>

typedef enum {
    QL_TERM_NUMBER,
    QL_TERM_SLOT,
    QL_TERM_ITEM,   /* of a list: the one at which the enclosing reduction has arrived */
    QL_TERM_LOOKUP, /* the number among the `length` from `table` on that its operand gives the index of */
    QL_TERM_CHAIN,  /* its operands, each joined to the result so far by its own `joint` */
    QL_TERM_AMONG,  /* whether its first operand equals any other */
    QL_TERM_REDUCE, /* its operand for each of `length` items, joined by that operand's `joint` */
    QL_TERM_NEGATE,
    QL_TERM_NOT,
    QL_TERM_SQRT,
    QL_TERM_ABS,
    QL_TERM_EXP,
    QL_TERM_LOG
} ql_term_kind;

typedef enum {
    QL_JOINT_ADD,
    QL_JOINT_SUBTRACT,
    QL_JOINT_MULTIPLY,
    QL_JOINT_DIVIDE,
    QL_JOINT_POWER,
    QL_JOINT_MIN,
    QL_JOINT_MAX,
    QL_JOINT_AND,
    QL_JOINT_OR,
    QL_JOINT_EQUAL,
    QL_JOINT_UNEQUAL,
    QL_JOINT_AT_MOST,
    QL_JOINT_AT_LEAST,
    QL_JOINT_BELOW,
    QL_JOINT_ABOVE
} ql_joint;

/* Terms name each other by their places in the list. Place 0 is unused, and stands for none. */
typedef struct {
    ql_term_kind kind;
    ql_joint joint;
    size_t operand, next; /* its first operand, and the one after it among its parent's */
    size_t slot, table, length;
    double number;
} ql_term;

struct ql_expression {
    QL_LIST(ql_term) terms;
    QL_LIST(double) tables;
    size_t root;
};

#endif
