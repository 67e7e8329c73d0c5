#include "objects/heap.h"

#include <stddef.h>

/* A top's `next` and `before` mean nothing. */
static ql_heap_item *meld(ql_heap_item *a, ql_heap_item *b) {
    if (!a || !b)
        return a ? a : b;
    ql_heap_item *top = a->rank < b->rank ? a : b, *below = top == a ? b : a;
    below->before = top;
    below->next = top->child;
    if (below->next)
        below->next->before = below;
    top->child = below;
    return top;
}

static ql_heap_item *meld_siblings(ql_heap_item *first) {
    ql_heap_item *pairs = NULL, *top = NULL;
    while (first) {
        ql_heap_item *second = first->next, *rest = second ? second->next : NULL, *pair = meld(first, second);
        pair->next = pairs;
        pairs = pair;
        first = rest;
    }
    for (ql_heap_item *rest; pairs; pairs = rest) {
        rest = pairs->next;
        top = meld(top, pairs);
    }
    return top;
}

void ql_heap_add(ql_heap_item **top, ql_heap_item *item) {
    item->child = NULL;
    *top = meld(*top, item);
}

void ql_heap_remove(ql_heap_item **top, ql_heap_item *item) {
    if (item == *top) {
        *top = meld_siblings(item->child);
        return;
    }
    *(item->before->child == item ? &item->before->child : &item->before->next) = item->next;
    if (item->next)
        item->next->before = item->before;
    *top = meld(*top, meld_siblings(item->child));
}
