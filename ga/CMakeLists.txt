quadlink_layer(ga USES topology PACKAGES jansson gsl LIBRARIES m)
