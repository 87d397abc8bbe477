/* A mix of kernels that is large enough for threads and checks its own results. It does not assert,
 * so any thread or child process may run it. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "check.h"

bool run_workload(tensork_context *ctx, int64_t rows, int64_t columns);

#endif
