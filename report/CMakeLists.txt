quadlink_layer(report USES store topology PACKAGES libutf8proc)
