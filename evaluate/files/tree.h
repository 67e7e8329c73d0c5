#include <quadlink/internal/tree.h>
