quadlink_layer(report USES store PACKAGES libutf8proc)
