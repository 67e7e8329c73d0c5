add_library(control_tasks MODULE tasks.c)
target_link_libraries(control_tasks PRIVATE quadlink_learn)
target_link_options(control_tasks PRIVATE LINKER:--as-needed)
set_target_properties(control_tasks PROPERTIES PREFIX "")
