/* The demo's picture: a grid of panels, each with a caption below it. Panels count along the rows.
 */
#ifndef EXAMPLES_SHEET_H
#define EXAMPLES_SHEET_H

#include <tensork.h>

typedef struct sheet {
    tensork_tensor pixels; /* a picture, as in pictures.h */
    int64_t height, width; /* of a panel */
    int64_t caption_height;
} sheet;

/* It has six white panels, of at least this size. */
sheet new_sheet(int64_t height, int64_t width);

/* Writes a panel's caption, and returns a view of its pixels. */
tensork_tensor open_panel(const sheet *s, int index, const char *caption);

/* Plots losses against their steps, on a logarithmic scale. */
void plot_losses(const tensork_tensor *panel, const double *losses, int count);

#endif
