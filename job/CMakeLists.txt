quadlink_layer(job USES learn PACKAGES libxxhash)
