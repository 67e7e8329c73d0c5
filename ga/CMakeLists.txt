quadlink_layer(ga USES base PACKAGES jansson libxxhash LIBRARIES m)
