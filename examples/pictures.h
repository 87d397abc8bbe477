/* RGB pictures for the examples, as uint8 owners of shape [height, width, 3]. */
#ifndef EXAMPLES_PICTURES_H
#define EXAMPLES_PICTURES_H

#include <tensork.h>

/* Loading turns a picture upright, and lays it over white. Both end the program with one line if
 * they fail. */
tensork_tensor load_picture(const char *path);
void save_picture(const tensork_tensor *picture, const char *path);

/* Stand-ins for photographs: soft discs, and sharp rings and stripes. */
tensork_tensor draw_discs(void);
tensork_tensor draw_rings(void);

#endif
