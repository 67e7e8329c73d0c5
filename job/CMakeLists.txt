quadlink_layer(job USES learn)
