quadlink_layer(job USES report cluster PACKAGES libxxhash)
