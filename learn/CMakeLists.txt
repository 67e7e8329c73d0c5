quadlink_layer(learn USES evaluate PACKAGES jansson gsl libutf8proc libxxhash zlib LIBRARIES csv m)
