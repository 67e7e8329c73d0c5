quadlink_layer(ga USES base PACKAGES jansson gsl libxxhash LIBRARIES m)
