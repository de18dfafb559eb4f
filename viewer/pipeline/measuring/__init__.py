"""Numbers taken from a picture on the device: histograms, ranges, PSNR and SSIM, and a page's skew."""
