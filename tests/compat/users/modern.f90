! A program written for FFTW's Fortran 2003 interface.
program modern
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fftw3.f03'
  real(C_DOUBLE) :: x(4), adds, products, fused
  complex(C_DOUBLE_COMPLEX) :: bins(3)
  real(C_FLOAT), pointer :: y(:)
  type(C_PTR) :: plan, memory

  plan = fftw_plan_dft_r2c_1d(n=4, in=x, out=bins, flags=FFTW_ESTIMATE)
  x = [1, 2, 3, 4]
  call fftw_execute_dft_r2c(plan, x, bins)
  call fftw_flops(plan, adds, products, fused)
  call fftw_destroy_plan(plan)
  if (abs(bins(2) - (-2, 2)) > 0 .or. adds + products + fused <= 0) error stop 1

  memory = fftwf_alloc_real(2_C_SIZE_T)
  call c_f_pointer(memory, y, [2])
  plan = fftwf_plan_guru64_r2r(1, [fftwf_iodim64(2, 1, 1)], 0, [fftwf_iodim64(1, 1, 1)], y, y, &
                               [FFTW_REDFT00], ior(FFTW_ESTIMATE, FFTW_UNALIGNED))
  y = [3, 1]
  call fftwf_execute_r2r(plan, y, y)
  if (any(abs(y - [4, 2]) > 0)) error stop 2
  call fftwf_destroy_plan(plan)
  call fftwf_free(memory)
  if (fftw_import_wisdom_from_string(C_CHAR_'nonsense' // C_NULL_CHAR) /= 0) error stop 3
end program
