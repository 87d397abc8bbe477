#include "pictures.h"

#include "check.h"

#include <gdk-pixbuf/gdk-pixbuf.h>

enum { RGB = 3, SIDE = 320 };

static const guint32 white = 0xffffff;

static GdkPixbuf *pixbuf_on(const tensork_tensor *picture) {
    return gdk_pixbuf_new_from_data(tensork_data(picture), GDK_COLORSPACE_RGB, FALSE, 8,
                                    (int)picture->dims[1], (int)picture->dims[0],
                                    (int)picture->strides[0], NULL, NULL);
}

tensork_tensor load_picture(const char *path) {
    GError *error = NULL;
    GdkPixbuf *stored = gdk_pixbuf_new_from_file(path, &error);
    if (!stored)
        give_up("read", path, error->message);
    GdkPixbuf *upright = gdk_pixbuf_apply_embedded_orientation(stored);
    g_object_unref(stored);
    if (!upright)
        give_up("read", path, "it is too large");
    const int height = gdk_pixbuf_get_height(upright), width = gdk_pixbuf_get_width(upright);
    const tensork_tensor picture =
        tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS(height, width, RGB));
    check(picture.status);
    GdkPixbuf *opaque = pixbuf_on(&picture);
    gdk_pixbuf_composite_color(upright, opaque, 0, 0, width, height, 0, 0, 1, 1, GDK_INTERP_NEAREST,
                               UINT8_MAX, 0, 0, 1, white, white);
    g_object_unref(upright);
    g_object_unref(opaque);
    return picture;
}

void save_picture(const tensork_tensor *picture, const char *path) {
    GError *error = NULL;
    GdkPixbuf *pixels = pixbuf_on(picture);
    if (!gdk_pixbuf_save(pixels, path, "png", &error, NULL))
        give_up("write", path, error->message);
    g_object_unref(pixels);
}

/* `shade` maps a channel and a place in [-1, 1]^2 to a brightness in [0, 1]. */
static tensork_tensor draw(double (*shade)(int channel, double x, double y)) {
    const tensork_tensor picture =
        tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS(SIDE, SIDE, RGB));
    check(picture.status);
    uint8_t *sample = picture.data;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            for (int channel = 0; channel < RGB; channel++)
                *sample++ =
                    (uint8_t)(255 * shade(channel, 2.0 * column / SIDE - 1, 2.0 * row / SIDE - 1));
    return picture;
}

static double discs(int channel, double x, double y) {
    const double angle = 2.094 * channel;
    return hypot(x - 0.35 * sin(angle), y + 0.35 * cos(angle)) < 0.5 ? 0.8 : 0.2;
}

static double rings(int channel, double x, double y) {
    const double radius = hypot(x, y);
    return sin(radius < 0.75 ? 70 * radius : 55 * (x + y)) > 0 ? 0.7 - 0.04 * channel : 0.3;
}

tensork_tensor draw_discs(void) {
    return draw(discs);
}

tensork_tensor draw_rings(void) {
    return draw(rings);
}
