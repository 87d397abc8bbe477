#include "recording.h"

#include "check.h"

recording open_recording(const char *path) {
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    if (!file)
        give_up("read", path, sf_strerror(NULL));
    return (recording){path, file, info.samplerate, info.channels, 0};
}

int64_t read_frames(recording *r, const tensork_tensor *frames) {
    check(frames->status);
    const int64_t count = sf_readf_float(r->file, tensork_data(frames), frames->dims[0]);
    if (sf_error(r->file))
        give_up("read", r->path, sf_strerror(r->file));
    r->frames_read += count;
    if (r->frames_read == 0)
        give_up("use", r->path, "it holds no samples, or its recorder never finished its header");
    check(tensork_fill(NULL, 0, TENSORK_REF(tensork_view_slice(frames, 0, count, INT64_MAX, 1))));
    return count;
}

void close_recording(const recording *r) {
    (void)sf_close(r->file);
}

void save_recording(const char *path, int rate, const tensork_tensor *frames) {
    SF_INFO info = {.samplerate = rate,
                    .channels = (int)frames->dims[1],
                    .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    if (!file || sf_writef_float(file, tensork_data(frames), frames->dims[0]) != frames->dims[0])
        give_up("write", path, sf_strerror(file));
    const int error = sf_close(file);
    if (error)
        give_up("write", path, sf_error_number(error));
}

tensork_tensor extend(samples *s, int64_t count) {
    s->count += count;
    if (s->count > s->capacity) {
        s->capacity = s->count + s->count / 16;
        float *moved = realloc(s->first, (size_t)s->capacity * sizeof *moved);
        if (!moved)
            give_up("hold", "the recording", "there is not enough memory");
        s->first = moved;
    }
    return tensork_wrap(s->first + s->count - count, (size_t)count * sizeof(float), TENSORK_FLOAT32,
                        TENSORK_DIMS(count), NULL);
}
