// Goes before a kernel that is asked about one pixel. CLVIEW_ASKED is true for that pixel's work-item alone.
// Each read of an image has its coordinates passed through clview_note, with a number for its place in the code.

static inline int2 __attribute__((overloadable)) clview_note(int site, int2 size, int2 at)
{
    if (CLVIEW_ASKED) printf("clview-read %d %d %d int %d %d\n", site, size.x, size.y, at.x, at.y);
    return at;
}

static inline float2 __attribute__((overloadable)) clview_note(int site, int2 size, float2 at)
{
    if (CLVIEW_ASKED) printf("clview-read %d %d %d float %d %d\n", site, size.x, size.y, as_int(at.x), as_int(at.y));
    return at;
}
