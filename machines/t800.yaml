# Inmos T800 transputers, with the system software under B. Ömer's genetic algorithm (1995).

# Assumed: 10 microseconds for each weight and pattern, activations included. It sets the scale of the times.
speed: 1e5
# The data sheet's rate of one 20 Mbit/s link in one direction.
bandwidth: 1.74e6

# Fitted by least squares to the logarithms of his nine speed-ups for the 16-4-16 network. They stand for the routing
# software too, and are far above what the hardware alone costs.
breeding: 9e5
latency: 10ms
message_cost: 1.5ms
byte_cost_ns: 60
