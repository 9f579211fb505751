# Write the headers that CMake would. The assembly kernels are off, since they need NASM.
for header in jconfig.h jconfigint.h jversion.h; do
    sed -E '
        s/#cmakedefine (.*_SUPPORTED)/#define \1/
        /#cmakedefine/d
        s/@JPEG_LIB_VERSION@/62/
        s/@VERSION@/2.1.5/
        s/@LIBJPEG_TURBO_VERSION_NUMBER@/2001005/
        s/@BITS_IN_JSAMPLE@/8/
        s/@INLINE@/inline __attribute__((always_inline))/
        s/@THREAD_LOCAL@/__thread/
        s/@SIZE_T@/__SIZEOF_SIZE_T__/
        s/@CMAKE_PROJECT_NAME@/libjpeg-turbo/
        s/@COPYRIGHT_YEAR@/1991-2023/
        s/@BUILD@//
    ' "$header.in" >"$header"
done
