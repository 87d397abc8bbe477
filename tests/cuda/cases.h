/* Running numbered cases so that one visit to a GPU shows all that is wrong. A fault on the device
 * spoils the whole process, so cases run in a child, and a new child goes on after a failure. */
#ifndef TESTS_CUDA_CASES_H
#define TESTS_CUDA_CASES_H

typedef struct family {
    const char *name;
    void (*run)(int round);
    int count;
} family;

#define FAMILY(run, count)                                                                         \
    { #run, run, count }

/* A program's main, for the arguments [PATTERN [CASE]]. The pattern is the shell's, with !(...).
 * One given case runs with no child, as a debugger likes it. */
int run_families(const family *families, int count, int argc, char **argv);

#endif
