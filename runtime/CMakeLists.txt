quadlink_layer(runtime USES base)
