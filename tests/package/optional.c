/* Calls into the CUDA and MPI libraries, in ways that need no GPU and no launcher. */
#include <tensork.h>

#if WITH_MPI
#include <tensork/distributed.h>
#endif

int main(void) {
    int failures = 0;
#if WITH_CUDA
    failures += tensork_cuda_set_stream(NULL, NULL) != TENSORK_ERR_ARGUMENT;
#endif
#if WITH_MPI
    failures +=
        tensork_mpi_block(MPI_COMM_WORLD, 0, NULL, NULL, NULL, NULL) != TENSORK_ERR_ARGUMENT;
#endif
    return failures;
}
