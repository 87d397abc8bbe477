/* Loads a plug-in as Python would, so that its libraries stay out of the program's sight. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *plug_in = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run_checks)(bool) = plug_in ? (int (*)(bool))dlsym(plug_in, "run_checks") : NULL;
    return run_checks ? run_checks(true) : puts(dlerror()) | 1;
}
