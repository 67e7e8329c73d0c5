quadlink_layer(evaluate USES ga runtime)
