#include "sheet.h"

#include "check.h"

#include <cairo.h>
#include <float.h>

enum { RGB = 3, ROWS = 2, COLUMNS = 3, GAP = 8, LEAST_HEIGHT = 200, LEAST_WIDTH = 280 };

/* ---- Black on white. Cairo draws only coverage, so paper is opaque and ink clears it. ---- */

static cairo_t *start_drawing(const tensork_tensor *place, double font_size) {
    cairo_surface_t *paper =
        cairo_image_surface_create(CAIRO_FORMAT_A8, (int)place->dims[1], (int)place->dims[0]);
    cairo_t *pen = cairo_create(paper);
    cairo_surface_destroy(paper);
    cairo_paint(pen);
    cairo_set_operator(pen, CAIRO_OPERATOR_DEST_OUT);
    cairo_set_font_size(pen, font_size);
    return pen;
}

/* `y` is the text's middle. `align` is 0 to start at x, 0.5 to centre, and 1 to end there. */
static void write_text(cairo_t *pen, double x, double y, double align, const char *text) {
    cairo_text_extents_t whole, digit;
    cairo_text_extents(pen, text, &whole);
    cairo_text_extents(pen, "0", &digit);
    cairo_move_to(pen, x - align * whole.x_advance, y + digit.height / 2);
    cairo_show_text(pen, text);
}

static void finish_drawing(cairo_t *pen, const tensork_tensor *place) {
    if (cairo_status(pen) != CAIRO_STATUS_SUCCESS)
        give_up("draw", "the captions", cairo_status_to_string(cairo_status(pen)));
    cairo_surface_t *paper = cairo_get_target(pen);
    cairo_surface_flush(paper);
    const int64_t stride = cairo_image_surface_get_stride(paper);
    const tensork_tensor grey = tensork_wrap(
        cairo_image_surface_get_data(paper), (size_t)(stride * place->dims[0]), TENSORK_UINT8,
        TENSORK_DIMS(place->dims[0], place->dims[1], 1), (const int64_t[]){stride, 1, 1});
    check(tensork_copy(NULL, &grey, place));
    cairo_destroy(pen);
}

/* ---- Panels ---- */

sheet new_sheet(int64_t height, int64_t width) {
    if (height > INT16_MAX || width > INT16_MAX)
        give_up("draw", "the sheet",
                "the pictures are too large: cairo ends at 32767 pixels a side");
    sheet s = {.height = height > LEAST_HEIGHT ? height : LEAST_HEIGHT,
               .width = width > LEAST_WIDTH ? width : LEAST_WIDTH};
    s.caption_height = s.width / 10;
    s.pixels = tensork_empty(
        NULL, TENSORK_UINT8,
        TENSORK_DIMS(ROWS * (s.height + s.caption_height), COLUMNS * (s.width + GAP) - GAP, RGB));
    check(tensork_fill(NULL, UINT8_MAX, &s.pixels));
    return s;
}

tensork_tensor open_panel(const sheet *s, int index, const char *caption) {
    const int64_t left = index % COLUMNS * (s->width + GAP),
                  top = index / COLUMNS * (s->height + s->caption_height), bottom = top + s->height;
    const tensork_tensor column = tensork_view_slice(&s->pixels, 1, left, left + s->width, 1),
                         strip =
                             tensork_view_slice(&column, 0, bottom, bottom + s->caption_height, 1);
    cairo_t *pen = start_drawing(&strip, (double)s->width / 24);
    write_text(pen, (double)s->width / 2, (double)s->caption_height / 2, 0.5, caption);
    finish_drawing(pen, &strip);
    return tensork_view_slice(&column, 0, top, bottom, 1);
}

void plot_losses(const tensork_tensor *panel, const double *losses, int count) {
    const double height = (double)panel->dims[0], width = (double)panel->dims[1],
                 font = fmin(height / 16, width / 26), left = 4.5 * font, right = width - 2 * font,
                 top = font, bottom = height - 1.5 * font;
    double least = DBL_MAX, most = FLT_MIN;
    for (int i = 0; i < count; i++) {
        least = fmin(least, fmax(losses[i], FLT_MIN));
        most = fmax(most, losses[i]);
    }
    const int low = (int)floor(log10(least)), high = (int)floor(log10(most)) + 1;
    const double decade = (bottom - top) / (high - low), step = (right - left) / (count - 1);
    cairo_t *pen = start_drawing(panel, font);
    char text[16];
    for (int power = high; power >= low; power -= 1 + (high - low) / 6) {
        (void)snprintf(text, sizeof text, "1e%d", power);
        write_text(pen, left - font / 2, top + (high - power) * decade, 1, text);
    }
    for (int i = 0; i < count; i += 10) {
        (void)snprintf(text, sizeof text, "%d", i);
        write_text(pen, left + i * step, bottom + font, 0.5, text);
    }
    cairo_set_line_width(pen, font / 16);
    cairo_rectangle(pen, left, top, right - left, bottom - top);
    cairo_stroke(pen);
    cairo_set_line_width(pen, font / 5);
    for (int i = 0; i < count; i++)
        cairo_line_to(pen, left + i * step, top + (high - log10(fmax(losses[i], least))) * decade);
    cairo_stroke(pen);
    finish_drawing(pen, panel);
}
