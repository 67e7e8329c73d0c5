# Prints the greatest von Mises stress at any node, from a result file of ccx. Its columns have fixed widths, and a minus
# sign may be all that separates two numbers.
function component(number) { return substr($0, 2 + 12 * number, 12) + 0 }

$1 == "-4" { in_stresses = $2 == "STRESS" }
in_stresses && $1 == "-1" {
    xx = component(1); yy = component(2); zz = component(3)
    shear = component(4) ^ 2 + component(5) ^ 2 + component(6) ^ 2
    stress = sqrt(((xx - yy) ^ 2 + (yy - zz) ^ 2 + (zz - xx) ^ 2) / 2 + 3 * shear)
    if (stress > greatest) greatest = stress
}
END { print greatest ? "RESULT stress=" greatest : "FAIL the solver wrote no stresses" }
