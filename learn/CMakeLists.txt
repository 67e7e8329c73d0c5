quadlink_layer(learn USES ga PACKAGES jansson gsl libutf8proc libxxhash LIBRARIES csv m)
