quadlink_layer(base PACKAGES yaml-0.1 LIBRARIES Threads::Threads m)
