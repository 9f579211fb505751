# Fit Debian 13's prebuilt ruy to Bazel and to an older glibc. $1 is the target's triplet.
tools=${TFBUILD_BINUTILS_PREFIX:-}

{
    echo "create libruy.a"
    for archive in lib/"$1"/libruy_*.a; do echo "addlib $archive"; done
    echo save
} | "${tools}ar" -M

# Its only glibc 2.38 symbol differs from the old one in reading "0b" prefixes.
"${tools}objcopy" -D --redefine-sym __isoc23_strtol=strtol libruy.a

# The armhf build has no NEON kernels, so the headers must not call them.
if [ "$1" = arm-linux-gnueabihf ]; then
    sed -i 's/^#define RUY_PLATFORM_NEON 1/#define RUY_PLATFORM_NEON 0/' include/ruy/platform.h
fi

aliases() {
    mkdir -p "$1"
    package=$1
    shift
    for name; do
        echo "alias(name = '$name', actual = '//:library', visibility = ['//visibility:public'])"
    done >"$package/BUILD"
}
aliases ruy ruy context denormal matrix mul_params path reference_mul thread_pool
aliases ruy/profiler profiler instrumentation
