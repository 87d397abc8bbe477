/* Wisdom, for each precision. Planning takes no time here, so ours only records which problems have
 * been planned. FFTW's own is carried through from import to export. docs/fftw.md has the format.
 */
#ifndef TK_COMPAT_WISDOM_H
#define TK_COMPAT_WISDOM_H

#include "compat/problem.h"

/* Returns false if there is no memory. */
bool tk_compat_remember(const tk_compat_problem *problem, bool is_in_place);
/* We cannot tell which problems FFTW's own entries stand for, so any of those vouches for all. */
bool tk_compat_recalls(const tk_compat_problem *problem, bool is_in_place);
void tk_compat_forget(bool is_double);

/* For a forked child, whose parent may have been changing the wisdom. */
void tk_compat_recover_wisdom(void);

/* One text holds the wisdom of one build of FFTW. If a program imports those of two, it gets the
 * later, unless that is the system's: its own is the one that it may save over. */
typedef enum tk_compat_source { TK_COMPAT_FROM_PROGRAM, TK_COMPAT_FROM_SYSTEM } tk_compat_source;

/* It reads no further than the text's last parenthesis, and changes nothing if it fails. */
bool tk_compat_import(bool is_double, int (*read_char)(void *), void *data,
                      tk_compat_source source);
bool tk_compat_import_text(bool is_double, const char *text);
bool tk_compat_load(bool is_double, const char *path, tk_compat_source source);

/* For the caller to free; NULL if there is no memory. */
char *tk_compat_export(bool is_double);
bool tk_compat_save(bool is_double, const char *path);

#endif
