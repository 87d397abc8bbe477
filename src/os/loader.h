/* Finding a function of another library that has the same name as one of ours. Only Linux is asked:
 * elsewhere, and in a program that is linked statically, these give NULL. */
#ifndef TK_OS_LOADER_H
#define TK_OS_LOADER_H

typedef void (*tk_any_function)(void);

/* The function that the program would call by this name, if our library did not hide it. */
tk_any_function tk_hidden_function(const char *name);

/* The function in the library that holds `address`, or in a library which that one needs. This
 * reaches plug-ins, whose names the program as a whole does not see. */
tk_any_function tk_function_beside(const void *address, const char *name);

#endif
