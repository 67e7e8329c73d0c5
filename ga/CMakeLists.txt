quadlink_layer(ga USES topology PACKAGES jansson LIBRARIES m)
