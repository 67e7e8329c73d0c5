! The loops of loops.c. Explicit shapes tell the compiler that the arrays are contiguous and do not overlap.
module peer
  use iso_c_binding
  implicit none
  integer, parameter :: dp = c_double, sp = c_float
contains
  subroutine real_stencil(n, out, a, b) bind(c)
    integer(c_int), value :: n
    real(dp) :: out(n, n), a(n, n), b(n, n)
    out(2:n-1, 2:n-1) = 0.25_dp * (a(2:n-1, 1:n-2) + a(2:n-1, 3:n) + a(1:n-2, 2:n-1) + a(3:n, 2:n-1)) &
                        - b(2:n-1, 2:n-1)
  end subroutine

  subroutine float_stencil(n, out, a, b) bind(c)
    integer(c_int), value :: n
    real(sp) :: out(n, n, n), a(n, n, n), b(n, n, n)
    integer :: x, y, z
    do z = 2, n - 1
      do y = 2, n - 1
        do x = 2, n - 1
          out(x, y, z) = b(x, y, z) * (a(x, y, z-1) + a(x, y, z+1) + a(x, y-1, z) + a(x, y+1, z) &
                                       + a(x-1, y, z) + a(x+1, y, z))
        end do
      end do
    end do
  end subroutine

  subroutine complex_stencil(n, out, a, b) bind(c)
    integer(c_int), value :: n
    complex(dp) :: out(n, n), a(n, n), b(n, n)
    out(2:n-1, 2:n-1) = b(2:n-1, 2:n-1) * (a(2:n-1, 1:n-2) + a(2:n-1, 3:n) + a(1:n-2, 2:n-1) + a(3:n, 2:n-1))
  end subroutine

  subroutine complex_float_product(n, out, a, b) bind(c)
    integer(c_int), value :: n
    complex(sp) :: out(n, n), a(n, n), b(n, n)
    out = a * b + a
  end subroutine

  subroutine real_add_scaled(n, out, a, b) bind(c)
    integer(c_int), value :: n
    real(dp) :: out(n, n), a(n, n), b(n, n)
    out = a + 0.3_dp * b
  end subroutine

  subroutine complex_multiply(n, out, a, b) bind(c)
    integer(c_int), value :: n
    complex(dp) :: out(n, n), a(n, n), b(n, n)
    out = a * b
  end subroutine

  subroutine complex_divide(n, out, a, b) bind(c)
    integer(c_int), value :: n
    complex(dp) :: out(n, n), a(n, n), b(n, n)
    out = a / b
  end subroutine

  subroutine real_sum(n, out, a, b) bind(c)
    integer(c_int), value :: n
    real(dp) :: out(1), a(n, n), b(n, n)
    out(1) = sum(a)
  end subroutine

  subroutine complex_dot(n, out, a, b) bind(c)
    integer(c_int), value :: n
    complex(dp) :: out(1), a(n * n), b(n * n)
    out(1) = dot_product(a, b)
  end subroutine
end module
