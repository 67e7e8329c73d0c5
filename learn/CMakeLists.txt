quadlink_layer(learn USES ga PACKAGES jansson libutf8proc libxxhash LIBRARIES csv m)
