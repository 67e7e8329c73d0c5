quadlink_layer(topology USES base runtime PACKAGES libxxhash)
