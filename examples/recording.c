#include "recording.h"

#include "check.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libswresample/swresample.h>
#include <stdbool.h>

static int expect_success(int result, const char *action, const char *path) {
    if (result < 0)
        give_up(action, path, av_err2str(result));
    return result;
}

static void *expect_memory(void *memory) {
    if (!memory)
        give_up("hold", "the recording", "there is not enough memory");
    return memory;
}

/* FFmpeg would take a name with a colon for a network address. The caller frees the result. */
static char *url_of(const char *path) {
    av_log_set_level(AV_LOG_QUIET);
    return expect_memory(av_asprintf("file:%s", path));
}

/* ---- Reading ---- */

typedef struct decoder {
    AVFormatContext *file;
    const AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *piece;        /* the samples that one packet gave */
    SwrContext *to_floats; /* it keeps what has been decoded, and not yet read */
    int sample_format;
    int64_t frames_decoded;
    bool has_met_damage;
} decoder;

/* Decodes the next piece, or returns false at the end. What fails to decode after the last piece is
 * a tag or half a packet, and does no harm. Anywhere else it leaves a hole. */
static bool decode_piece(const recording *r) {
    decoder *d = r->decoder;
    for (;;) {
        int result = avcodec_receive_frame(d->codec, d->piece);
        if (result == AVERROR_EOF)
            return false;
        if (result == 0 && d->has_met_damage)
            give_up("read", r->path, "it is damaged, or was joined from files with tags");
        if (result == 0)
            return true;
        if (result == AVERROR(EAGAIN)) {
            result = av_read_frame(d->file, d->packet);
            if (result == AVERROR_EOF)
                result = avcodec_send_packet(d->codec, NULL);
            else if (expect_success(result, "read", r->path) == 0 &&
                     d->packet->stream_index == d->stream->index)
                result = avcodec_send_packet(d->codec, d->packet);
            av_packet_unref(d->packet);
        }
        d->has_met_damage |= result < 0;
    }
}

static void keep_piece(const recording *r) {
    decoder *d = r->decoder;
    const AVFrame *piece = d->piece;
    if (piece->sample_rate != r->rate || piece->ch_layout.nb_channels != r->channels ||
        piece->format != d->sample_format)
        give_up("read", r->path, "its sample rate, channels or depth change along the way");
    expect_success(swr_convert(d->to_floats, NULL, 0, (const uint8_t **)piece->extended_data,
                               piece->nb_samples),
                   "read", r->path);
    d->frames_decoded += piece->nb_samples;
}

/* A stated length may include the few hundredths of a second that an encoder adds. */
static void expect_stated_length(const recording *r) {
    const decoder *d = r->decoder;
    const double stated = (double)d->stream->duration * av_q2d(d->stream->time_base);
    if (d->file->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE &&
        stated > (double)d->frames_decoded / r->rate + 0.1 + 2048.0 / r->rate)
        give_up("read", r->path, "it is damaged or cut short: it holds less than its header says");
}

static void open_file(decoder *d, const char *path) {
    char *url = url_of(path);
    const int result = avformat_open_input(&d->file, url, NULL, NULL);
    av_free(url);
    if (result == AVERROR_INVALIDDATA)
        give_up("read", path, "its format is not recognised, or its header is damaged");
    expect_success(result, "read", path);
    expect_success(avformat_find_stream_info(d->file, NULL), "read", path);
    const AVCodec *kind = NULL;
    const int index = av_find_best_stream(d->file, AVMEDIA_TYPE_AUDIO, -1, -1, &kind, 0);
    if (index < 0)
        give_up("read", path, "it holds no sound that is recognised");
    d->stream = d->file->streams[index];
    d->codec = expect_memory(avcodec_alloc_context3(kind));
    expect_success(avcodec_parameters_to_context(d->codec, d->stream->codecpar), "read", path);
    d->codec->pkt_timebase = d->stream->time_base;
    d->codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    expect_success(avcodec_open2(d->codec, kind, NULL), "read", path);
}

/* The rate and the channels are those of the first piece, since some headers understate them. */
recording open_recording(const char *path) {
    decoder *d = expect_memory(calloc(1, sizeof *d));
    recording r = {.path = path, .decoder = d};
    open_file(d, path);
    d->packet = expect_memory(av_packet_alloc());
    AVFrame *piece = d->piece = expect_memory(av_frame_alloc());
    if (!decode_piece(&r))
        give_up("use", path, "it holds no samples");
    r.rate = piece->sample_rate;
    r.channels = piece->ch_layout.nb_channels;
    d->sample_format = piece->format;
    expect_success(swr_alloc_set_opts2(&d->to_floats, &piece->ch_layout, AV_SAMPLE_FMT_FLT, r.rate,
                                       &piece->ch_layout, piece->format, r.rate, 0, NULL),
                   "read", path);
    expect_success(swr_init(d->to_floats), "read", path);
    keep_piece(&r);
    return r;
}

int64_t read_frames(recording *r, const tensork_tensor *frames) {
    check(frames->status);
    decoder *d = r->decoder;
    while (d->frames_decoded < r->frames_read + frames->dims[0]) {
        if (!decode_piece(r)) {
            expect_stated_length(r);
            break;
        }
        keep_piece(r);
    }
    uint8_t *first = tensork_data(frames);
    const int count = expect_success(
        swr_convert(d->to_floats, &first, (int)frames->dims[0], NULL, 0), "read", r->path);
    r->frames_read += count;
    check(tensork_fill(NULL, 0, TENSORK_REF(tensork_view_slice(frames, 0, count, INT64_MAX, 1))));
    return count;
}

void close_recording(const recording *r) {
    decoder *d = r->decoder;
    swr_free(&d->to_floats);
    av_frame_free(&d->piece);
    av_packet_free(&d->packet);
    avcodec_free_context(&d->codec);
    avformat_close_input(&d->file);
    free(d);
}

/* ---- Writing ---- */

void save_recording(const char *path, int rate, const tensork_tensor *frames) {
    enum { PACKET_FRAMES = 4096 };
    AVFormatContext *file = NULL;
    expect_success(avformat_alloc_output_context2(&file, NULL, "wav", NULL), "write", path);
    const AVStream *stream = expect_memory(avformat_new_stream(file, NULL));
    stream->codecpar->codec_type = AVMEDIA_TYPE_AUDIO;
    stream->codecpar->codec_id = AV_CODEC_ID_PCM_F32LE;
    stream->codecpar->sample_rate = rate;
    av_channel_layout_default(&stream->codecpar->ch_layout, (int)frames->dims[1]);
    file->flags |= AVFMT_FLAG_BITEXACT; /* it then adds no tag */
    file->url = url_of(path);
    AVDictionary *options = NULL;
    if (tensork_numel(frames) > 1000000000) /* a plain WAV ends at 4 GiB */
        expect_success(av_dict_set(&options, "rf64", "always", 0), "write", path);
    expect_success(avio_open(&file->pb, file->url, AVIO_FLAG_WRITE), "write", path);
    expect_success(avformat_write_header(file, &options), "write", path);
    AVPacket *packet = expect_memory(av_packet_alloc());
    for (int64_t first = 0; first < frames->dims[0]; first += PACKET_FRAMES) {
        const tensork_tensor part = tensork_view_slice(frames, 0, first, first + PACKET_FRAMES, 1);
        packet->data = tensork_data(&part);
        packet->size = (int)(tensork_numel(&part) * (int64_t)sizeof(float));
        packet->pts = packet->dts = first;
        packet->duration = part.dims[0];
        expect_success(av_write_frame(file, packet), "write", path);
    }
    expect_success(av_write_trailer(file), "write", path);
    expect_success(avio_closep(&file->pb), "write", path);
    av_packet_free(&packet);
    av_dict_free(&options);
    avformat_free_context(file);
}

/* ---- Samples in memory ---- */

tensork_tensor extend(samples *s, int64_t count) {
    s->count += count;
    if (s->count > s->capacity) {
        s->capacity = s->count + s->count / 16;
        s->first = expect_memory(realloc(s->first, (size_t)s->capacity * sizeof *s->first));
    }
    return tensork_wrap(s->first + s->count - count, (size_t)count * sizeof(float), TENSORK_FLOAT32,
                        TENSORK_DIMS(count), NULL);
}
