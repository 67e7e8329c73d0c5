#include <quadlink/internal/units.h>
