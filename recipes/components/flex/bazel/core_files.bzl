"""What every Flex build compiles. Files whose private names clash are in different units."""

# Run for every operator at every step, and so worth the time to optimise.
HOT = {
    "kernel_calls": {
        "core/framework": """
            device_base op_kernel tensor tensor_shape typed_allocator variant variant_op_registry
            variant_tensor_data""",
        "core/tfrt/fallback": "op_kernel_runner",
    },
    "delegate": {
        "lite/delegates/flex": """
            buffer_map buffer_map_util delegate delegate_data delegate_symbol kernel util""",
    },
}

COLD = {
    "platform": {
        "core/config": "flags",
        "core/lib": "core/arena strings/proto_text_util",
        "core/platform": "tensor_coding",
        "tsl/framework": """
            allocator allocator_registry allocator_retry bfc_allocator cancellation
            cpu_allocator_impl metrics tracking_allocator""",
        "tsl/lib": "histogram/histogram strings/proto_serialization",
        "tsl/platform": """
            abi base64 coding cpu_info denormal env errors file_system file_system_helper hash
            numbers path protobuf protobuf_util random scanner setround status str_util strcat
            stringprintf threadpool tracing""",
        "tsl/platform/default": """
            env env_time load_library logging mutex port posix_file_system unbounded_work_queue""",
        "tsl/platform/profile_utils": "android_armv7a_cpu_utils_helper cpu_utils",
        "tsl/profiler/lib": "scoped_memory_debug_annotation",
        "tsl/util": "determinism env_var",
    },
    "framework": {
        "core/framework": """
            attr_value_util bfloat16 common_shape_fns device device_factory full_type_inference_util
            full_type_util function graph_def_util graph_to_functiondef kernel_def_builder
            kernel_def_util kernel_shape_util local_rendezvous log_memory logging memory_types
            metrics node_def_builder node_def_util node_properties op op_def_builder op_def_util
            op_segment ops_util rendezvous resource_handle resource_mgr resource_var
            shape_inference tensor_slice tensor_util types versions""",
        "core/util": """
            bcast debug_data_dumper dump_graph einsum_op_util equal_graph_def padding port
            quantization/uniform_quant_ops_params tensor_format util work_sharder""",
    },
    "runtime": {
        "core/common_runtime": """
            arg_ret_placement colocation_graph composite_device constant_folding copy_tensor
            device_mgr device_set dynamic_device_mgr eval_const_tensor executor executor_factory
            function function_body function_def_utils function_optimization_registry
            graph_optimizer graph_runner graph_view input_colocation_exemption_registry
            inspecting_placer int32_fulltype local_device node_file_writer optimization_registry
            optimize_function_graph_utils optimized_function_graph_info partitioning_utils placer
            placer_inspection_required_ops_utils pool_allocator process_function_library_runtime
            process_state process_util propagator_state renamed_device rendezvous_mgr
            rendezvous_util replicate_per_replica_nodes scoped_allocator_mgr""",
    },
    "devices": {
        "compiler/jit": "defs",
        "core/common_runtime": """
            function_utils graph_constructor immutable_executor_state propagator_debug_utils
            scoped_allocator session_options shape_refiner simple_propagator_state
            single_threaded_cpu_device single_threaded_executor stats_publisher_interface
            step_stats_collector threadpool_device threadpool_device_factory""",
    },
    "graph": {
        "core/common_runtime": "gradients memory_types",
        "core/graph": """
            algorithm control_flow edgeset graph graph_debug_info_builder graph_def_builder
            graph_node_util graph_partition node_builder optimizer_cse tensor_id validate
            while_context""",
    },
    "others": {
        "core/common_runtime": "inline_function_utils optimize_cross_host_control_deps",
        "core/framework": "dataset function_handle_cache model",
        "core/graph": "subgraph",
        "core/platform": "cpu_feature_guard platform_strings",
        "core/util": "tensor_slice_reader_cache",
        "tsl/framework": "device_type",
        "tsl/platform/default": "resource",
        "tsl/util": "device_name_utils",
    },
}

# Messages that only have to be declared are in `declared`.
PROTOS = {
    "messages": {
        "core/framework": """
            allocation_description attr_value device_attributes full_type function graph
            graph_debug_info kernel_def log_memory node_def op_def resource_handle tensor
            tensor_description tensor_shape tensor_slice types variable versions""",
        "core/protobuf": "error_codes",
        "tsl/protobuf": "error_codes",
    },
    "settings": {
        "core/example": "example feature",
        "core/framework": """
            cost_graph dataset dataset_metadata dataset_options model optimized_function_graph
            reader_base step_stats summary""",
        "core/protobuf": """
            cluster config data_service debug rewriter_config rpc_options tensor_bundle
            verifier_config""",
        "core/util": "quantization/uniform_quant_ops_attr saved_tensor_slice",
        "tsl/protobuf": "bfc_memory_map coordination_config histogram rpc_options",
    },
    "declared": {
        "compiler/xla": "autotuning",
        "core/framework": "api_def",
        "core/profiler/protobuf": "xplane",
        "core/protobuf": """
            autotuning device_filters device_properties meta_graph saved_object_graph saver struct
            tensorflow_server trackable_object_graph""",
        "tsl/profiler/protobuf": "profiler_options xplane",
        "tsl/protobuf": "dnn",
    },
}
