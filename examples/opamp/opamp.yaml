# The least power for a two-stage op-amp that meets its specification. It needs ngspice.
parameters:
  w1: {real: [1e-6, 200e-6], scale: log}   # metres: the input pair,
  w3: {real: [1e-6, 200e-6], scale: log}   # its load,
  w5: {real: [1e-6, 100e-6], scale: log}   # its tail,
  w6: {real: [2e-6, 500e-6], scale: log}   # the output stage
  w7: {real: [1e-6, 200e-6], scale: log}   # and its sink
  l: {real: [0.35e-6, 3e-6], scale: log}
  ib: {real: [2e-6, 100e-6], scale: log}   # amperes
  cc: {values: [0.47e-12, 0.68e-12, 1e-12, 1.5e-12, 2.2e-12, 3.3e-12, 4.7e-12]}   # farads
  rz: {values: [470, 680, 1000, 1500, 2200, 3300, 4700, 6800, 10000, 15000, 22000]}   # ohms
fitness:
  command: ngspice -b opamp.cir
  templates: {opamp.cir: opamp.cir.in}
  read:
    power: '^power\s*=\s*(\S+)'            # watts
    gain: '^gain\s*=\s*(\S+)'              # decibels
    bandwidth: '^bandwidth\s*=\s*(\S+)'    # hertz, at unity gain
    margin: '^margin\s*=\s*(\S+)'          # degrees of phase
    slew: '^slew\s*=\s*(\S+)'              # volts a second
  objectives: {power: minimize}
  constraints: [gain >= 80, bandwidth >= 30e6, margin >= 60, slew >= 20e6]
  timeout: 1m
stop:
  evaluations: 300
