#include "cases.h"

#include "twins.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FAILURES = 5 }; /* in one family */

typedef struct progress {
    const family *family;
    int round, end;
} progress;

static void run_rounds(void **state) {
    for (progress *p = *state; p->round < p->end; p->round++) {
        start_case(p->round);
        p->family->run(p->round);
    }
}

static bool passes(progress *p) {
    const struct CMUnitTest tests[] = {
        {.name = p->family->name, .test_func = run_rounds, .initial_state = p}};
    return cmocka_run_group_tests(tests, NULL, NULL) == 0;
}

static bool passes_in_child(progress *p) {
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        const bool has_passed = passes(p);
        close_gpu();
        exit(has_passed ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int count_failures(const family *f, const char *program) {
    progress *p = mmap(NULL, sizeof *p, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (p == MAP_FAILED)
        abort();
    const char *seed = getenv("TENSORK_TEST_SEED");
    int failures = 0;
    for (*p = (progress){f, 0, f->count};
         p->round < p->end && failures < MOST_FAILURES && !passes_in_child(p); p->round++) {
        print_error("To repeat: TENSORK_TEST_SEED=%s %s %s %d\n", seed ? seed : "0", program,
                    f->name, p->round);
        failures++;
    }
    (void)munmap(p, sizeof *p);
    return failures;
}

int run_families(const family *families, int count, int argc, char **argv) {
    const int round = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    int matches = 0, failures = 0;
    for (const family *f = families; f < families + count; f++) {
        if (argc > 1 && fnmatch(argv[1], f->name, FNM_EXTMATCH) != 0)
            continue;
        matches++;
        failures +=
            argc > 2 ? !passes(&(progress){f, round, round + 1}) : count_failures(f, argv[0]);
    }
    close_gpu();
    print_message("Families run: %d. Cases failed: %d.\n", matches, failures);
    return matches > 0 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
