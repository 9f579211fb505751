# Write the headers that CMake would, for the thread pool and the primitives that TensorFlow calls.
wanted='TRAINING|PRIMITIVE_CPU_ISA_ALL|GEMM_KERNELS_ALL|BATCH_NORMALIZATION|CONCAT|CONVOLUTION'
wanted="$wanted|ELTWISE|INNER_PRODUCT|LAYER_NORMALIZATION|MATMUL|POOLING|REORDER|SOFTMAX|SUM"
cd include/oneapi/dnnl
for header in dnnl_config.h dnnl_version.h dnnl_version_hash.h; do
    sed -E "
        s/#cmakedefine (DNNL_CPU_\w*RUNTIME) .*/#define \1 DNNL_RUNTIME_THREADPOOL/
        s/#cmakedefine DNNL_GPU_RUNTIME .*/#define DNNL_GPU_RUNTIME DNNL_RUNTIME_NONE/
        s/#cmakedefine DNNL_GPU_VENDOR .*/#define DNNL_GPU_VENDOR DNNL_VENDOR_NONE/
        s/#cmakedefine01 (BUILD_($wanted))\$/#define \1 1/
        s/#cmakedefine01 (.*)/#define \1 0/
        /#cmakedefine/d
        s/@DNNL_VERSION_MAJOR@/3/
        s/@DNNL_VERSION_MINOR@/7/
        s/@DNNL_VERSION_PATCH@/2/
        s/@DNNL_VERSION_HASH@/Debian/
    " "$header.in" >"$header"
done
