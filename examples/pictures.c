#include "pictures.h"

#include "check.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

enum { RGB = 3, SIDE = 320 };

static GdkPixbuf *pixbuf_on(const tensork_tensor *picture) {
    return gdk_pixbuf_new_from_data(tensork_data(picture), GDK_COLORSPACE_RGB, FALSE, 8,
                                    (int)picture->dims[1], (int)picture->dims[0],
                                    (int)picture->strides[0], NULL, NULL);
}

static tensork_tensor pixels_of(GdkPixbuf *pixbuf) {
    const int channels = gdk_pixbuf_get_n_channels(pixbuf);
    return tensork_wrap_const(
        gdk_pixbuf_read_pixels(pixbuf), gdk_pixbuf_get_byte_length(pixbuf), TENSORK_UINT8,
        TENSORK_DIMS(gdk_pixbuf_get_height(pixbuf), gdk_pixbuf_get_width(pixbuf), channels),
        (int64_t[]){gdk_pixbuf_get_rowstride(pixbuf), channels, 1});
}

static gboolean have_same_pixels(GdkPixbuf *first, GdkPixbuf *second) {
    const tensork_tensor a = pixels_of(first), b = pixels_of(second);
    gboolean are_same = a.nbytes == b.nbytes;
    for (int64_t at = 0; are_same && at < a.nbytes; at += a.strides[0])
        are_same =
            memcmp((char *)a.data + at, (char *)b.data + at, (size_t)(a.dims[1] * a.dims[2])) == 0;
    return are_same;
}

/* gdk-pixbuf fills in the rest of a JPEG or BMP that is cut short, and does not say so. But a whole
 * one gives the same pixels when more bytes follow it, and a cut one does not. Those bytes would
 * spoil a drawing that is stored as text. */
static gboolean is_cut_short(const char *path, GdkPixbuf *stored) {
    GdkPixbufFormat *format = gdk_pixbuf_get_file_info(path, NULL, NULL);
    gchar *bytes = NULL;
    gsize size = 0;
    if (!format || gdk_pixbuf_format_is_scalable(format) ||
        !g_file_get_contents(path, &bytes, &size, NULL))
        return FALSE;
    guchar more[4096];
    memset(more, 'U', sizeof more);
    GdkPixbufLoader *loader = gdk_pixbuf_loader_new();
    const gboolean is_fed = gdk_pixbuf_loader_write(loader, (guchar *)bytes, size, NULL) &&
                            gdk_pixbuf_loader_write(loader, more, sizeof more, NULL),
                   is_whole = gdk_pixbuf_loader_close(loader, NULL) && is_fed &&
                              have_same_pixels(stored, gdk_pixbuf_loader_get_pixbuf(loader));
    g_object_unref(loader);
    g_free(bytes);
    return !is_whole;
}

/* A row at a time, to keep the floats few. gdk-pixbuf's own compositing ends at 32767 pixels. */
static void lay_over_white(const tensork_tensor *pixels, const tensork_tensor *picture) {
    static const float full = 255;
    tensork_tensor floats =
        tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(pixels->dims[1], RGB + 1));
    const tensork_tensor white =
                             tensork_wrap_const(&full, sizeof full, TENSORK_FLOAT32, 0, NULL, NULL),
                         colour = tensork_view_slice(&floats, 1, 0, RGB, 1),
                         opacity = tensork_view_slice(&floats, 1, RGB, RGB + 1, 1);
    for (int64_t row = 0; row < pixels->dims[0]; row++) {
        check(tensork_copy(NULL, TENSORK_REF(tensork_view_select(pixels, 0, row)), &floats));
        check(tensork_binary_scalar(NULL, TENSORK_OP_DIV, &opacity, full, &opacity));
        check(tensork_lerp(NULL, &white, &colour, &opacity, &colour));
        check(tensork_unary(NULL, TENSORK_OP_ROUND, &colour, &colour));
        check(tensork_copy(NULL, &colour, TENSORK_REF(tensork_view_select(picture, 0, row))));
    }
    tensork_release(&floats);
}

tensork_tensor load_picture(const char *path) {
    GError *error = NULL;
    GdkPixbuf *stored = gdk_pixbuf_new_from_file(path, &error);
    if (!stored)
        give_up("read", path, error->message);
    if (is_cut_short(path, stored))
        give_up("read", path, "it is cut short");
    GdkPixbuf *upright = gdk_pixbuf_apply_embedded_orientation(stored);
    g_object_unref(stored);
    if (!upright)
        give_up("read", path, "it is too large");
    const tensork_tensor pixels = pixels_of(upright),
                         picture = tensork_empty(NULL, TENSORK_UINT8,
                                                 TENSORK_DIMS(pixels.dims[0], pixels.dims[1], RGB));
    if (gdk_pixbuf_get_has_alpha(upright))
        lay_over_white(&pixels, &picture);
    else
        check(tensork_copy(NULL, &pixels, &picture));
    g_object_unref(upright);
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
