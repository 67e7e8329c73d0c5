#!/bin/sh
# The fitness of the killed runs, whose checkpoints hold a fingerprint of this file. They were killed while the
# evaluation that HOLD named was waiting here.
# shellcheck disable=SC2154
[ "$QL_ID" != "${HOLD-}" ] || sleep 600
echo "$QL_ID" >>calls
[ "$QL_PARAM_a" != 9 ] || exit 3
echo "RESULT $(((QL_PARAM_a - 3) * (QL_PARAM_a - 3) + QL_PARAM_b)) sum=$((QL_PARAM_a + QL_PARAM_b))"
