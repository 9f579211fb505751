"""What the runtime compiles, as patterns below tensorflow/, by folder and without extensions."""

# Left out of every list.
UNWANTED = {
    "**": "*_test *_tests *_testlib testlib* *testutil *test_util *test_utils *_fuzz *_benchmark *.cu",
    "core/common_runtime": "zen_* eager/zen_*",
    "core/data": "dataset_test_base",
    "core/framework": "fake_input",
    "core/grappler/optimizers": "tfg_* gpu_swapping_*",
    "core/kernels": """
        *_gpu collective_nccl* cudnn_* gpu_utils matmul_util nccl_ops spectrogram_convert_test_data
        batching_util/fake_clock_env linalg/*_gpu mkl/mkl_kernel_util sobol_op""",
    "core/kernels/data/experimental": """
        data_service_dataset_op data_service_ops distributed_save_op snapshot_chunk_dataset_op
        sql_dataset_op""",
    "core/lib": "db/* jpeg/jpeg_mem_unittest",
    "core/ops": "tpu_embedding_*",
    "core/util": "cuda_* rocm_* fake_clock_env",
    "tsl/lib": "monitoring/cell_reader-inl",
    "tsl/platform": "status_matchers test test_main",
    "tsl/platform/default": "cuda_* dlopen_* dso_loader resource_loader rocm_*",
}

# Messages whose code is linked.
MESSAGES = {
    "core/debug": "debugger_event_metadata",
    "core/example": "*",
    "core/framework": "*",
    "core/grappler/costs": "*",
    "core/profiler": "profile tfprof_*",
    "core/protobuf": "*",
    "core/util": "event memmapped_file_system quantization/* saved_tensor_slice",
    "python/framework": "cpp_shape_inference kythe_metadata op_reg_offset",
    "tsl/profiler/protobuf": "profiler_options xplane",
    "tsl/protobuf": "*",
}

# Messages that headers mention. Only those in COLD_MESSAGES are linked.
DECLARED_MESSAGES = {
    "compiler/xla": "* service/hlo stream_executor/*",
    "core/data/service": "common",
    "core/lib/core": "error_codes",
    "core/profiler/protobuf": "xplane",
    "core/protobuf": "autotuning conv_autotuning master_service replay_log worker_service",
    "core/util": "autotune_maps/* test_log",
    "tsl/profiler/protobuf": "*",
    "tsl/protobuf": "test_log",
}

COLD_MESSAGES = {"core/protobuf": "replay_log", "tsl/profiler/protobuf": "profile"}

# Runs at every step.
RUNTIME = {
    "c": """
        c_api c_api_experimental c_api_function checkpoint_reader env kernels kernels_experimental
        logging ops python_api safe_ptr tf_*""",
    "c/eager": """
        abstract_tensor_handle c_api c_api_debug c_api_experimental dlpack graph_function
        immediate_execution_tensor_handle""",
    "c/kernels": "* ops/*",
    "core": "activity_watcher/* config/flag_defs config/flags data/* example/* framework/* graph/* lib/*/* platform/*",
    "core/common_runtime": "* eager/* device/device_utils",
    "core/util": "* ctc/* proto/* quantization/* sparse/* tensor_bundle/*",
    "tsl": "c/* framework/* lib/*/* lib/io/snappy/* util/*",
    "tsl/platform": "* default/* profile_utils/*",
    "tsl/profiler": "backends/cpu/* lib/*",
}

# Runs once for a graph or a file, and is optimised less.
SETUP = {
    "c/eager": "c_api_unified_experimental* parallel_device/*",
    "c/experimental": "filesystem/modular_* grappler/grappler",
    "cc": "experimental/libexport/save framework/ops framework/scope saved_model/*",
    "compiler/jit": "defs flags",
    "compiler/xla": "backends/profiler/cpu/host_tracer* parse_flags_from_env",
    "core": "debug/debug debug/debug_callback_registry debug/debug_graph_utils debug/debug_io_utils debug/debug_node_key debug/debugger_state_impl graph/regularization/* nccl/collective_communicator",
    "core/grappler": """
        * clusters/* costs/* inputs/utils optimizers/* optimizers/data/* utils/* verifiers/*""",
    "core/summary": "summary_converter summary_file_writer",
    "tsl/profiler": "convert/post_process_single_host_xplane rpc/client/save_profile utils/*",
}

# Runs rarely or never, and is not optimised.
COLD = {
    "cc/training": "*",
    "core": "ops/* user_ops/*",
    "core/common_runtime/gpu": "gpu_id_manager",
    "core/distributed_runtime": "* eager/cluster_function_library_runtime eager/remote_* rpc/grpc_session",
    "core/profiler": """
        convert/xplane_to_step_stats internal/* internal/advisor/* tfprof_options
        utils/gpu_event_stats""",
    "tsl/distributed_runtime": "call_options coordination/* preemption/preemption_notifier",
}

KERNELS = {
    "core/kernels": """
        * batching_util/* image/* linalg/* rnn/* sparse/* special_math/* uniform_quant_ops/*""",
}

# Compiled first, since they use the CPU's instructions by name or through our own loops.
EARLY_KERNELS = {"core/kernels": "cwise_op_add_1 quantized_add_op sparse_matmul_op"}

# These multiply matrices through Eigen, and are the slowest to compile.
CONTRACTION_KERNELS = {
    "core/kernels": "conv_* deep_conv2d linalg/einsum_* lrn_op matmul_op_* rnn/* sdca_internal",
}

DATASET_KERNELS = {"core/kernels/data": "* experimental/*"}

ONEDNN_KERNELS = {"core/common_runtime/eager": "mkl_eager_op_rewrite", "core/kernels/mkl": "*"}

# Those of them that offer their work to src/training first.
TRAINING_KERNELS = {
    "core/kernels/mkl": """
        mkl_conv_grad_filter_ops mkl_einsum_op mkl_fused_batch_norm_op mkl_matmul_op
        mkl_matmul_op_fused""",
}
