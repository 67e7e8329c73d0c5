set(circles python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/circles.py ${CMAKE_NM})

list(TRANSFORM QUADLINK_LAYERS REPLACE ".+" "$<TARGET_OBJECTS:quadlink_\\0>" OUTPUT_VARIABLE objects)
add_test(NAME structure/circles COMMAND ${circles} ${objects} COMMAND_EXPAND_LISTS)

# The check must notice a circle where there is one.
add_library(circle_sample OBJECT sample/even.c sample/odd.c)
add_test(NAME structure/sample COMMAND ${circles} $<TARGET_OBJECTS:circle_sample> COMMAND_EXPAND_LISTS)
set_tests_properties(structure/sample PROPERTIES PASS_REGULAR_EXPRESSION "even.c -> structure/sample/odd.c: is_odd")
