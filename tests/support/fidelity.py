"""PSNR and SSIM from FFmpeg's own filters, through PyAV, and from their definitions in float64."""

import numpy as np


def ffmpeg_figures(first, second):
    """For each pair of `av.VideoFrame`s, what the psnr and ssim filters say, by the plane's letter."""
    import av

    figures = [{"psnr": {}, "ssim": {}} for _ in first]
    for metric, prefix in (("psnr", "lavfi.psnr.psnr."), ("ssim", "lavfi.ssim.")):
        graph = av.filter.Graph()
        shape = {"width": first[0].width, "height": first[0].height, "format": first[0].format}
        inputs = [graph.add_buffer(**shape, time_base=first[0].time_base) for _ in "ab"]
        measure, sink = graph.add(metric), graph.add("buffersink")
        for pad, source in enumerate(inputs):
            source.link_to(measure, 0, pad)
        measure.link_to(sink)
        graph.configure()
        for source, frames in zip(inputs, (first, second), strict=True):
            for frame in (*frames, None):
                source.push(frame)
        for each in figures:
            tags = sink.pull().metadata
            each[metric] = {k[-1].lower(): float(v) for k, v in tags.items() if k[:-1] == prefix}
    return figures


def psnr_db(a, b, peak):
    return 10 * np.log10(peak**2 / np.mean((a.astype(np.float64) - b) ** 2))


def ssim(a, b, peak):
    """Over 8x8 windows, 4 apart, with x264's constants."""
    x, y = (
        np.lib.stride_tricks.sliding_window_view(each.astype(np.float64), (8, 8))[::4, ::4].reshape(-1, 64)
        for each in (a, b)
    )
    mean_x, mean_y = x.mean(1), y.mean(1)
    covariance = ((x - mean_x[:, None]) * (y - mean_y[:, None])).sum(1) / 63
    c1, c2 = (0.01 * peak) ** 2 / 64, (0.03 * peak) ** 2
    luminance = (2 * mean_x * mean_y + c1) / (mean_x**2 + mean_y**2 + c1)
    return np.mean(luminance * (2 * covariance + c2) / (x.var(1, ddof=1) + y.var(1, ddof=1) + c2))
