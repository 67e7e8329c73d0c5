# The nodes of gigabit.yaml, on EDR InfiniBand. Quadlink speaks encrypted TCP there too, so a message costs the
# processor as much as on Ethernet, and that cost, not the line, sets the pace.

# Rounded from `quadlink measure` on an AMD EPYC (Zen 4).
speed: 4e10
breeding: 4e9
message_cost: 60us
byte_cost_ns: 1.2

# Four lanes of 25 * 10^9 bits a second.
bandwidth: 1.25e10
# Assumed, for IP over InfiniBand.
latency: 10us
