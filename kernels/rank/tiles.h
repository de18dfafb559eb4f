// A large median works on one channel of one tile at a time, which is called a job. A job's `plane` is a byte
// for each sample of the tile and its margins: the sample itself, or for deeper ones which 256th of them it
// falls in.
#ifndef CLVIEW_TILES_H
#define CLVIEW_TILES_H

#include "order.h"

#define BINS 256
#define WIDEST_PLANE 256

// `_Plan` in median_histograms.py, then the jobs of this launch.
typedef struct {
    int width, height, lanes, channels, size;
    int tile_width, tile_height, tiles_across;
    int bin_capacity;
    int first_job, job_count;
} plan;

typedef struct {
    int left, top, channel;
    int width, height;  // Of the tile, less what lies outside the picture.
    int pitch, count;   // Of the plane.
    int start;          // Of the job's elements in each scratch array.
} job;

// Where samples lie in the plane.
typedef struct { uchar x[16], y[16]; } __attribute__((aligned(16))) sixteen_places;

INLINE job job_of(plan p, int number)
{
    const int tile = (p.first_job + number) / p.channels;
    job j;
    j.left = tile % p.tiles_across * p.tile_width;
    j.top = tile / p.tiles_across * p.tile_height;
    j.channel = (p.first_job + number) % p.channels;
    j.width = LESSER(p.tile_width, p.width - j.left);
    j.height = LESSER(p.tile_height, p.height - j.top);
    j.pitch = j.width + p.size - 1;
    j.count = j.pitch * (j.height + p.size - 1);
    j.start = number * BINS * p.bin_capacity;
    return j;
}

// The sample at (x, y) of the plane.
INLINE word sample_at(global const word *src, plan p, job j, int x, int y)
{
    x += j.left - p.size / 2;
    y += j.top - p.size / 2;
    return src[(WITHIN(y, p.height) * p.width + WITHIN(x, p.width)) * p.lanes + j.channel];
}

#endif
