speed: 2e5
breeding: 4e6
latency: 2us
bandwidth: 1.74e6
message_cost: 500us
byte_cost_ns: 300
