quadlink_layer(runtime USES base PACKAGES libzmq)
