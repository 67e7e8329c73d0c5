speed: 2e10
breeding: 4e9
latency: 30us
bandwidth: 1.17e8
message_cost: 15us
byte_cost_ns: 1.5
