#include "process.h"

#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int count_threads_with(int fewest_cpus) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        abort();
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        cpu_set_t cpus;
        const pid_t id = (pid_t)strtol(task->d_name, NULL, 10);
        count += id > 0 && sched_getaffinity(id, sizeof cpus, &cpus) == 0 &&
                 CPU_COUNT(&cpus) >= fewest_cpus;
    }
    closedir(tasks);
    return count;
}

int count_threads(void) {
    return count_threads_with(1);
}

int count_unpinned_threads(void) {
    return count_threads_with(2);
}

bool holds_in_child(bool (*check)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL); /* CMocka's handler would go on with the tests */
        alarm(120);
        _exit(!check());
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}
