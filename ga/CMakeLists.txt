quadlink_layer(ga USES topology PACKAGES jansson LIBRARIES m)
target_include_directories(quadlink_ga PUBLIC ../runtime/include)
