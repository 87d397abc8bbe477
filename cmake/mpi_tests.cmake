# Runs a program on several processes of this one machine, over shared memory and loopback. The
# settings are Open MPI's, which also let it run as root and on fewer cores. Others ignore them.
function(tensork_add_mpi_test name processes target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${processes}
           ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${ARGN})
  set(settings rmaps_base_oversubscribe=1 hwloc_base_binding_policy=none plm=isolated pml=ob1
               btl=self,vader oob_tcp_if_include=lo mpi_yield_when_idle=1)
  list(TRANSFORM settings PREPEND OMPI_MCA_)
  # MPI's own leaks are not ours to find.
  list(APPEND settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 300 PROCESSORS ${processes})
endfunction()
