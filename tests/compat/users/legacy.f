!     A program written for FFTW's Fortran 77 interface.
      program legacy
      implicit none
      include 'fftw3.f'
      integer*8 plan
      double complex z(4)
      data z /(0,0), (1,0), (0,0), (0,0)/
      call dfftw_plan_dft_1d(plan, 4, z, z, FFTW_BACKWARD,
     &                       FFTW_ESTIMATE)
      call dfftw_execute_dft(plan, z, z)
      call dfftw_destroy_plan(plan)
      if (abs(z(2) - (0,1)) .gt. 0) stop 1
      end
