#include "pictures.h"

#include "check.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include <stb_image.h>
#include <stb_image_write.h>

enum { RGB = 3, SIDE = 320 };

tensork_tensor load_picture(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        give_up("read", path, strerror(errno));
    int width = 0, height = 0, channels = 0;
    stbi_uc *pixels = stbi_load_from_file(file, &width, &height, &channels, RGB);
    (void)fclose(file);
    if (!pixels)
        give_up("read", path, "not a complete PNG or JPEG picture");
    const tensork_tensor wrapped =
        tensork_wrap(pixels, (size_t)height * (size_t)width * RGB, TENSORK_UINT8,
                     TENSORK_DIMS(height, width, RGB), NULL);
    return tensork_adopt(NULL, &wrapped, stbi_image_free, pixels);
}

void save_picture(const tensork_tensor *picture, const char *path) {
    if (!stbi_write_png(path, (int)picture->dims[1], (int)picture->dims[0], RGB,
                        tensork_data(picture), 0))
        give_up("write", path, strerror(errno));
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
