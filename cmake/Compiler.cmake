set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
add_compile_definitions(_GNU_SOURCE QL_VERSION="${PROJECT_VERSION}")

# One seed must give one answer on every CPU, so the compiler may not fuse a multiply and an add by itself.
add_compile_options(-ffp-contract=off)
# Under a -ffast-math from CFLAGS or an enclosing project, sums would be reordered and NaN would pass for a fitness.
add_compile_options(-fno-fast-math -fno-math-errno)
add_link_options(-fno-fast-math)
# A frame larger than a page must touch each page in turn, or it could step over a stack's guard.
add_compile_options(-fstack-clash-protection)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                    -Wvla -Wundef -Wwrite-strings -Wpointer-arith)

if(QUADLINK_WERROR)
  add_compile_options(-Werror)
endif()
if(QUADLINK_SANITIZE)
  add_compile_options(-fsanitize=${QUADLINK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${QUADLINK_SANITIZE})
endif()
