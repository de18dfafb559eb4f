// Goes before a user's image kernel. OpenCL leaves a write outside an image undefined, and PoCL carries it
// out on whatever memory is there. Here it is dropped, and with REPORT_STRAYS also printed.

#ifdef REPORT_STRAYS
#define CLVIEW_STRAY(at) printf("clview-stray %d %d\n", at.x, at.y)
#else
#define CLVIEW_STRAY(at) (void)0
#endif

#define CLVIEW_CHECKED(name, write, type)                                                                 \
    static inline void name(write_only image2d_t image, int2 at, type colour)                             \
    {                                                                                                     \
        if (at.x < 0 || at.y < 0 || at.x >= get_image_width(image) || at.y >= get_image_height(image))    \
            CLVIEW_STRAY(at);                                                                             \
        else                                                                                              \
            write(image, at, colour);                                                                     \
    }

CLVIEW_CHECKED(clview_write_imagef, write_imagef, float4)
CLVIEW_CHECKED(clview_write_imageui, write_imageui, uint4)
CLVIEW_CHECKED(clview_write_imagei, write_imagei, int4)

#undef write_imagef
#undef write_imageui
#undef write_imagei
#define write_imagef clview_write_imagef
#define write_imageui clview_write_imageui
#define write_imagei clview_write_imagei
