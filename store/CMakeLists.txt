quadlink_layer(store USES learn PACKAGES libxxhash)
