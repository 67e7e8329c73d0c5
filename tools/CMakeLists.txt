quadlink_layer(tools USES job)
