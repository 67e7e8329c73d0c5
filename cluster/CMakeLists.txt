quadlink_layer(cluster USES topology PACKAGES libxxhash)
