"""What the wheel compiles beyond the runtime, in the form of the runtime's files.bzl."""

FLEX_DELEGATE = {
    "core/tfrt/fallback": "op_kernel_runner",
    "lite/delegates/flex": """
        buffer_map buffer_map_util delegate delegate_data delegate_symbol kernel
        tflite_subgraph_execute util""",
}

# What the Python modules call at every step.
PYTHON_SUPPORT = {
    "python": "tfe_wrapper",
    "python/client": "session_ref tf_session_helper tf_session_wrapper",
    "python/eager": "pywrap_gradient_exclusions pywrap_tensor pywrap_tensor_conversion pywrap_tfe_src",
    "python/framework": """
        dtypes op_def_library_pybind op_def_util python_api_dispatcher python_api_dispatcher_wrapper""",
    "python/lib/core": "*",
    "python/profiler/internal": "traceme_wrapper",
    "python/util": """
        fast_module_type function_parameter_canonicalizer nest nest_wrapper stack_trace tf_stack
        util util_wrapper""",
    "tsl/python/lib/core": "*",
}

# The other modules, which only pass calls on.
PYTHON_MODULES = {
    "core/config": "flags_api_wrapper",
    "python": "py_exception_registry_wrapper pywrap_tensorflow_internal sanitizers_wrapper",
    "python/client": "debug_events_writer_wrapper device_lib_wrapper events_writer_wrapper",
    "python/distribute/parallel_device": "*",
    "python/framework": """
        op_def_registry proto_comparators python_memory_checker_helper python_op_gen
        python_op_gen_annotator python_op_gen_wrapper test_metrics_util test_ops""",
    "python/grappler": "cluster_wrapper item_wrapper tf_optimizer_wrapper",
    "python/lib/io": "*",
    "python/platform": "*",
    "python/saved_model": "*",
    "python/training": "*",
    "python/util": """
        determinism kernel_registry kernel_registry_wrapper port_wrapper
        py_checkpoint_reader_wrapper stat_summarizer_wrapper tensor_float_32 tfprof_wrapper""",
}
