// A temporal denoiser: each pixel follows its running mean, unless it has changed by more than noise would.
//     clview clip.mp4 --filter examples/steady.cl
//
// The mean is kept in floats from frame to frame, and its fourth sample counts the frames that are in it.
//
// @param frames 1..32 = 8: The most frames in a mean.
// @param noise 0..0.5 = 0.1: A larger change than this is motion, and starts the mean afresh. White is 1.
// @buffer means width*height keep

kernel void steady(global const float4 *src, global float4 *dst, global float4 *means, int frames, float noise)
{
    const int i = get_global_id(0);
    const float4 now = src[i], old = means[i];
    const float count = distance(now.xyz, old.xyz) > noise ? 1.0f : fmin(old.w + 1.0f, frames);
    const float3 mean = mix(old.xyz, now.xyz, 1.0f / count);
    means[i] = (float4)(mean, count);
    dst[i] = (float4)(mean, now.w);
}
