#!/bin/sh
# A stand-in for a simulator: the mass and the stress of a 2 m cantilever with 5 kN at its tip.
# Each parameter arrives in the environment. The answer is the RESULT line; all else that is printed is a log.
# shellcheck disable=SC2154
echo "candidate $QL_ID: $QL_PARAM_material, $QL_PARAM_width x $QL_PARAM_height m"

case $QL_PARAM_material in
steel) density=7850 strength=250e6 ;;
aluminium) density=2700 strength=150e6 ;;
*) echo "FAIL there are no data for $QL_PARAM_material" && exit ;;
esac

awk -v w="$QL_PARAM_width" -v h="$QL_PARAM_height" -v density="$density" -v strength="$strength" 'BEGIN {
  if (h > 10 * w) { print "FAIL so thin a beam would buckle"; exit }
  stress = 6 * 5000 * 2 / (w * h * h)
  printf "RESULT mass=%.9g overload=%.9g stress_mpa=%.1f\n", density * w * h * 2, stress / strength - 1, stress / 1e6
}'
