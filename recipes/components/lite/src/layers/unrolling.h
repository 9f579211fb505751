// The kernels use nothing from the C++ library, because the linker could give code that was
// compiled for them to a CPU that lacks its instructions.
#ifndef TFBUILD_LAYERS_UNROLLING_H_
#define TFBUILD_LAYERS_UNROLLING_H_

// A tile stays in registers only if every loop over it is unrolled, and every call inlined.
#define EACH(index, count) _Pragma("GCC unroll 32") for (int index = 0; index < (count); index++)
#define INLINE inline __attribute__((always_inline))

#endif
