#include "process.h"

#include <dirent.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        abort();
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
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
