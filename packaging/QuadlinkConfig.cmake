# Gives Quadlink::quadlink and Quadlink::quadlink-ga, each also with the suffix -static, and Quadlink::program.
include("${CMAKE_CURRENT_LIST_DIR}/QuadlinkTargets.cmake")
