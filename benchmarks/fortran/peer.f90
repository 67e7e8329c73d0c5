! The squared error of a network with one hidden layer and linear outputs. It reads the kernel's own blocks of 64
! rows, so its inner loops run over neighbouring floats and vectorise without reordering any sum.
module peer
  use iso_c_binding
  implicit none
  integer, parameter :: block_rows = 64
contains

  subroutine layer_by_loops(terms, units, weights, x, sums)
    integer, intent(in) :: terms, units
    real(c_float), intent(in) :: weights(terms + 1, units), x(block_rows, terms)
    real(c_float), intent(out) :: sums(block_rows, units)
    real(c_float) :: total(block_rows)
    integer :: unit, term
    do unit = 1, units
      total = weights(terms + 1, unit)
      do term = 1, terms
        total = total + weights(term, unit) * x(:, term)
      end do
      sums(:, unit) = total
    end do
  end subroutine

  subroutine layer_by_matmul(terms, units, weights, x, sums)
    integer, intent(in) :: terms, units
    real(c_float), intent(in) :: weights(terms + 1, units), x(block_rows, terms)
    real(c_float), intent(out) :: sums(block_rows, units)
    integer :: unit
    sums = matmul(x, weights(:terms, :))
    do unit = 1, units
      sums(:, unit) = sums(:, unit) + weights(terms + 1, unit)
    end do
  end subroutine

  function score(blocks, inputs, hidden, outputs, cells, weights, sigmoid, by_matmul) result(loss) bind(c)
    integer(c_int), value :: blocks, inputs, hidden, outputs
    real(c_float), intent(in) :: cells(block_rows, inputs + outputs, blocks), weights(*)
    logical(c_bool), value :: sigmoid, by_matmul
    real(c_double) :: loss
    real(c_float) :: middle(block_rows, hidden), answers(block_rows, outputs), errors(block_rows)
    real(c_double) :: losses(block_rows)
    procedure(layer_by_loops), pointer :: layer
    integer :: b, unit
    layer => layer_by_loops
    if (by_matmul) layer => layer_by_matmul
    losses = 0
    do b = 1, blocks
      call layer(inputs, hidden, weights, cells(:, :inputs, b), middle)
      if (sigmoid) then
        middle = 1 / (1 + exp(-middle))
      else
        middle = max(middle, 0.0)
      end if
      call layer(hidden, outputs, weights(hidden * (inputs + 1) + 1), middle, answers)
      errors = 0
      do unit = 1, outputs
        errors = errors + (answers(:, unit) - cells(:, inputs + unit, b))**2
      end do
      losses = losses + errors
    end do
    loss = sum(losses)
  end function
end module
