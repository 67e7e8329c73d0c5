# One core of a recent server for each node, and gigabit Ethernet for each link.

# Rounded from `quadlink measure` on an AMD EPYC (Zen 4). The costs include TCP, ZeroMQ and encryption.
speed: 4e10
breeding: 4e9
message_cost: 60us
byte_cost_ns: 1.2

# 10^9 bits a second, of which TCP carries 1,448 bytes in each frame of 1,538.
bandwidth: 1.177e8
# Assumed, for two network cards and a switch.
latency: 50us
