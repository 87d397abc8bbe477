/* A long complex row by split levels, in an order that suits the caches.
 *
 * The *inner* levels make transforms of one *block*, which fits the first-level cache. The *outer*
 * ones join the blocks. See the row as a matrix with a column for each block: block b is the
 * transform of column b. A *tile* is a few neighbouring columns, so that memory is read in runs.
 *
 *  1. The head takes a tile, and leaves its blocks in scratch.
 *  2. The inner levels finish one block at a time. The last writes it to its place in dst.
 *  3. When all tiles are done, the outer levels work in place in dst, depth first.
 *
 * In place, a block's own place still holds points that other tiles need. So step 2 cuts the block
 * into *chunks*, and writes them over the columns that its tile has just read. Before step 3 the
 * chunks then move to their places, along the cycles of that permutation. */
#include "fft/methods/levels.h"

#include <math.h>

enum {
    SHORTEST_BYTES = 64 * TK_KIB,
    LARGEST_BLOCK_BYTES = 16 * TK_KIB,
    GOOD_BLOCK_BYTES = 6 * TK_KIB, /* smaller ones leave more to the outer levels */
    SMALLEST_BLOCK_BYTES = 4 * TK_KIB,
    RUN_BYTES = 512,                          /* of a tile, in each row of the matrix */
    SMALLEST_CHUNK_BYTES = 2 * TK_CACHE_LINE, /* with smaller ones, a spare array is much quicker */
    PARTS_PER_WORKER = 4,
    RANGE_BYTES = 8 * TK_KIB /* of each leg, when workers share a level */
};

/* How a row is cut up. */
typedef struct shape {
    int64_t head_radix;
    int64_t blocks; /* in the row */
    int64_t block;  /* the points in a block */
    int64_t tile;   /* the most columns in a tile */
    /* The points in a chunk; or 0 if a line in place goes through a spare array, or has only one
     * tile. */
    int64_t chunk;
} shape;

typedef struct tiled_rows {
    tk_dft dft;
    shape shape;
    int64_t lanes, tiles, spare_bytes;
    const tk_level *head, *last_inner, *last;
    const int32_t *row_places;   /* the order of a column's butterflies, within its block */
    const int32_t *block_places; /* the order of the blocks in dst */
    /* For each place of a block in dst, where the first chunk that belongs there lies. Both are
     * counted in chunks. */
    const int64_t *first_chunk;
    const int64_t *cycles; /* one chunk of each cycle */
    int64_t cycle_count;
} tiled_rows;

typedef struct line_job {
    const tiled_rows *self;
    const tk_simd *simd;
    tk_line_job scaling;
    const char *src;
    char *work,
        *dst;    /* the outer levels work in the first, and the last of them writes the second */
    char *tiles; /* scratch for each worker */
    bool writes_chunks;
    const tk_level *level; /* the outer level that is under way */
} line_job;

/* A spare cache line keeps the blocks of a tile in different cache sets. */
static int64_t pitch_of_blocks(int64_t block_bytes) {
    return tk_aligned_size(block_bytes) + TK_CACHE_LINE;
}

/* ---- The head and the inner levels ---- */

static void finish_block(const line_job *line, char *work, int64_t block) {
    const tiled_rows *self = line->self;
    const tk_level *last = self->last_inner;
    tk_run_levels_below(self->head + 1, last, work);
    last->run(last, work,
              line->writes_chunks ? work : line->work + self->block_places[block] * last->bytes,
              NULL, 0);
    if (!line->writes_chunks)
        return;
    const int64_t chunk = self->shape.chunk, width = self->dft.width,
                  chunks = self->shape.block / chunk, pitch = self->shape.blocks * width;
    line->simd->move->copy_strided(line->work + block % chunk * chunks * pitch +
                                       block / chunk * chunk * width,
                                   pitch, work, chunk * width, chunks, chunk * width);
}

/* The head takes whole vectors, so a last tile may begin within the one before it. */
static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const line_job *line = arg;
    const tiled_rows *self = line->self;
    const shape *s = &self->shape;
    const int64_t width = self->dft.width, pitch = pitch_of_blocks(s->block * width);
    char *scratch = line->tiles + worker * self->dft.bytes_per_helper;
    tk_level head = *self->head;
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t first = tile * s->tile, past = tk_min(first + s->tile, s->blocks),
                      start = past - ((past - first + self->lanes - 1) & -self->lanes);
        head.span = (past - start) * width;
        for (int64_t row = 0; row < s->block / s->head_radix; row++)
            head.run_head(&head, line->src + (row * s->blocks + start) * width,
                          scratch + self->row_places[row] * s->head_radix * width,
                          line->scaling.conjugates,
                          self->tiles > 1 ? (uintptr_t)(2 * s->blocks * width) : 0);
        for (int64_t block = first; block < past; block++)
            finish_block(line, scratch + (block - start) * pitch, block);
    }
}

/* ---- Moving chunks to their places ---- */

/* Returns where the chunk lies that belongs at `place`. A block's chunks lie one below the other in
 * the matrix. */
static int64_t source_of(const tiled_rows *self, int64_t place) {
    const shape *s = &self->shape;
    const int64_t chunks = s->block / s->chunk;
    return self->first_chunk[place / chunks] + place % chunks * (s->blocks / s->chunk);
}

static void run_cycles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const line_job *line = arg;
    const tiled_rows *self = line->self;
    const int64_t bytes = self->shape.chunk * self->dft.width;
    char spare[RUN_BYTES];
    for (const int64_t *first = self->cycles + begin; first < self->cycles + end; first++) {
        memcpy(spare, line->work + *first * bytes, (size_t)bytes);
        int64_t place = *first;
        for (int64_t source = source_of(self, place); source != *first;
             source = source_of(self, place)) {
            memcpy(line->work + place * bytes, line->work + source * bytes, (size_t)bytes);
            place = source;
        }
        memcpy(line->work + place * bytes, spare, (size_t)bytes);
    }
}

/* ---- The outer levels ---- */

/* Takes whole transforms of a level that is not the last, from the blocks up. */
static void run_transforms(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const line_job *line = arg;
    for (int64_t i = begin; i < end; i++)
        tk_run_levels_to(line->self->last_inner + 1, line->level,
                         line->work + i * line->level->bytes);
}

static int64_t ranges_in(const tk_level *level) {
    return tk_ceil_div(level->span, RANGE_BYTES);
}

/* Takes one level alone, a range of one transform's butterflies at a time. */
static void run_ranges(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const line_job *line = arg;
    const tiled_rows *self = line->self;
    const tk_level *level = line->level;
    const bool is_last = level == self->last;
    const int64_t ranges = ranges_in(level);
    assert(ranges > 0);
    for (int64_t i = begin; i < end; i++) {
        const int64_t skipped = i % ranges * RANGE_BYTES, at = i / ranges * level->bytes + skipped,
                      factor_bytes = skipped * (level->radix - 1);
        tk_level range = *level;
        range.span = tk_min(RANGE_BYTES, level->span - skipped);
        if (level->coarse)
            range.coarse += factor_bytes / TK_FINE_POINTS;
        else
            range.twiddles += factor_bytes;
        range.run(&range, line->work + at, (is_last ? line->dst : line->work) + at,
                  is_last && line->scaling.scales ? &line->scaling.scale : NULL, 0);
    }
}

/* Workers take whole transforms while there are enough to go round. They share the levels above. */
static void run_outer_levels(line_job *line, const tk_dft_job *job) {
    const tiled_rows *self = line->self;
    const int64_t bytes = self->last->bytes,
                  enough = job->workers > 1 ? PARTS_PER_WORKER * job->workers : 1;
    line->level = self->last - 1;
    while (line->level > self->last_inner && bytes / line->level->bytes < enough)
        line->level--;
    if (line->level > self->last_inner)
        tk_parallel_for(job->machine, job->workers, bytes / line->level->bytes, run_transforms,
                        line);
    while (line->level++ < self->last)
        tk_parallel_for(job->machine, job->workers,
                        bytes / line->level->bytes * ranges_in(line->level), run_ranges, line);
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const tiled_rows *self = (const tiled_rows *)dft;
    line_job line = {
        .self = self, .simd = job->machine->simd, .tiles = job->memory + self->spare_bytes};
    (void)tk_line_job_of(dft, job, &line.scaling);
    for (int64_t i = 0; i < job->lines; i++) {
        line.src = tk_rows_from(job->src, i).first;
        line.dst = tk_rows_from(job->dst, i).first;
        line.work = line.src == line.dst && self->spare_bytes > 0 ? job->memory : line.dst;
        line.writes_chunks = line.src == line.dst && self->shape.chunk > 0;
        tk_parallel_for(job->machine, job->workers, self->tiles, run_tiles, &line);
        if (line.writes_chunks)
            tk_parallel_for(job->machine, job->workers, self->cycle_count, run_cycles, &line);
        run_outer_levels(&line, job);
    }
}

/* ---- Proposing ---- */

static int64_t parameter_of(int64_t head_radix, int64_t block) {
    return block * TK_LARGEST_HEAD + head_radix;
}

static shape shape_of(const tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    shape s = {.head_radix = parameter % TK_LARGEST_HEAD, .block = parameter / TK_LARGEST_HEAD};
    s.blocks = spec.length / s.block;
    s.tile = tk_min(RUN_BYTES / planner->width, s.blocks & -tk_lanes(planner, spec));
    const int64_t chunk = tk_gcd(tk_gcd(s.block, s.blocks), RUN_BYTES / planner->width);
    s.chunk = s.blocks > s.tile && chunk * planner->width >= SMALLEST_CHUNK_BYTES ? chunk : 0;
    return s;
}

static bool needs_spare_array(const shape *s) {
    return s->blocks > s->tile && s->chunk == 0;
}

/* Returns the cost for each vector, and leaves the number of radices up to the last inner one. */
static double lay_out(const tk_planner *planner, tk_dft_spec spec, const shape *s, tk_layout *l,
                      int32_t *inner_count) {
    *l = tk_begin_layout(planner, spec, s->head_radix, true);
    const double inner = tk_add_levels(planner, l, s->block / s->head_radix, INFINITY);
    *inner_count = l->count;
    return tk_split_head_cost(planner, l) + inner + tk_add_levels(planner, l, s->blocks, INFINITY);
}

static double cost_of(const tk_planner *planner, tk_dft_spec spec, const shape *s) {
    const int64_t n = spec.length;
    tk_layout l;
    int32_t inner_count = 0;
    return tk_vectors_in(planner, spec, n) * lay_out(planner, spec, s, &l, &inner_count) +
           tk_sweep_cost(planner, spec, n, TK_TILE_VECTOR) +
           2 * tk_cache_cost(planner, spec, n, 2 * n * planner->width) +
           tk_price(planner, spec, TK_JOB);
}

/* Returns whether there is any such way. */
static bool offer_blocks(tk_planner *planner, tk_dft_spec spec, int64_t smallest_bytes,
                         bool with_spare_array, tk_choice *best) {
    const int64_t n = spec.length, width = planner->width,
                  largest =
                      tk_min(LARGEST_BLOCK_BYTES / width, n / tk_max(tk_lanes(planner, spec), 2));
    const tk_split_kernels *kernels = tk_fft_kernels_for(spec.simd, planner->is_double).split;
    bool has_offered = false;
    for (int64_t radix = TK_LARGEST_UNROLLED_RADIX; radix > 1; radix--) {
        if (!kernels->heads[radix] || n % radix != 0)
            continue;
        for (int64_t block = largest / radix * radix; block * width >= smallest_bytes;
             block -= radix) {
            if (n % block != 0)
                continue;
            const shape s = shape_of(planner, spec, parameter_of(radix, block));
            if (needs_spare_array(&s) == with_spare_array) {
                tk_offer(best, parameter_of(radix, block), cost_of(planner, spec, &s));
                has_offered = true;
            }
        }
    }
    return has_offered;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form != TK_COMPLEX_ROWS ||
        spec.length * planner->width / SMALLEST_BLOCK_BYTES > INT32_MAX ||
        spec.length * planner->width < SHORTEST_BYTES ||
        tk_without_factors_to(spec.length, TK_LARGEST_SPLIT_PRIME) > 1)
        return;
    if (!offer_blocks(planner, spec, GOOD_BLOCK_BYTES, false, best) &&
        !offer_blocks(planner, spec, SMALLEST_BLOCK_BYTES, false, best))
        (void)offer_blocks(planner, spec, SMALLEST_BLOCK_BYTES, true, best);
}

/* ---- Building ---- */

static int32_t *new_places(tk_planner *planner, int64_t count) {
    return tk_keep(planner, count * (int64_t)sizeof(int32_t));
}

static int64_t *new_chunk_numbers(tk_planner *planner, int64_t count) {
    return tk_keep(planner, count * (int64_t)sizeof(int64_t));
}

/* Marks the first chunk of each cycle as its leader, unless the chunk stays where it is. Returns
 * how many leaders there are. */
static int64_t find_cycles(const tiled_rows *self, bool *is_leader, int64_t chunks) {
    int64_t count = 0;
    memset(is_leader, true, (size_t)chunks);
    for (int64_t first = 0; first < chunks; first++) {
        if (!is_leader[first])
            continue;
        for (int64_t place = source_of(self, first); place != first; place = source_of(self, place))
            is_leader[place] = false;
        is_leader[first] = source_of(self, first) != first;
        count += is_leader[first];
    }
    return count;
}

static void plan_cycles(tk_planner *planner, tiled_rows *self) {
    const shape *s = &self->shape;
    const int64_t chunks = self->dft.length / s->chunk;
    int64_t *first_chunk = new_chunk_numbers(planner, s->blocks);
    bool *is_leader = tk_borrow(planner, chunks);
    if (!is_leader)
        return;
    for (int64_t block = 0; block < s->blocks; block++)
        first_chunk[self->block_places[block]] =
            block % s->chunk * (s->block / s->chunk) * (s->blocks / s->chunk) + block / s->chunk;
    self->first_chunk = first_chunk;
    self->cycle_count = find_cycles(self, is_leader, chunks);
    int64_t *cycles = new_chunk_numbers(planner, self->cycle_count);
    self->cycles = cycles;
    if (cycles) {
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            if (is_leader[chunk])
                *cycles++ = chunk;
    }
    tk_deallocate(&planner->ctx->allocator, is_leader, chunks);
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    const shape s = shape_of(planner, spec, parameter);
    const int64_t width = planner->width, pitch = pitch_of_blocks(s.block * width);
    tk_layout l;
    int32_t inner_count = 0;
    (void)lay_out(planner, spec, &s, &l, &inner_count);
    tk_level *levels = tk_new_levels(planner, &l, s.block * width);
    int32_t *row_places = new_places(planner, s.block / s.head_radix),
            *block_places = new_places(planner, s.blocks), *in_tile = new_places(planner, s.tile);
    tiled_rows *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    tk_reverse_digits(&l, 1, inner_count, row_places);
    tk_reverse_digits(&l, inner_count, l.count, block_places);
    for (int64_t column = 0; column < s.tile; column++)
        in_tile[column] = (int32_t)(column * pitch);
    levels[0] = (tk_level){.run_head = self->dft.kernels.split->heads[s.head_radix],
                           .leg = l.rows * width,
                           .offsets = in_tile};
    levels[l.count - 1].output = TK_IN_PAIRS;
    *self = (tiled_rows){self->dft,
                         s,
                         .lanes = tk_lanes(planner, spec),
                         .tiles = tk_ceil_div(s.blocks, s.tile),
                         .spare_bytes =
                             needs_spare_array(&s) ? tk_aligned_size(spec.length * width) : 0,
                         .head = levels,
                         .last_inner = &levels[inner_count - 1],
                         .last = &levels[l.count - 1],
                         .row_places = row_places,
                         .block_places = block_places};
    self->dft.bytes_per_helper = s.tile * pitch;
    self->dft.fixed_bytes = self->spare_bytes + self->dft.bytes_per_helper;
    memcpy(self->dft.radices, l.radices, (size_t)l.count);
    if (s.chunk > 0)
        plan_cycles(planner, self);
    return planner->status == TENSORK_OK ? &self->dft : NULL;
}

const tk_method tk_tiled_rows = {.name = "tiled levels", .propose = propose, .build = build};
