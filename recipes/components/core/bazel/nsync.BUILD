# As C++, whose atomics suit every CPU.
cc_library(
    name = "nsync",
    srcs = glob(["internal/*.c"], exclude = ["internal/sem_wait_no_note.c"]) + [
        "platform/c++11/src/nsync_panic.cc",
        "platform/c++11/src/time_rep_timespec.cc",
        "platform/c++11/src/yield.cc",
        "platform/linux/src/nsync_semaphore_futex.c",
        "platform/posix/src/per_thread_waiter.c",
    ],
    copts = ["-w", "-xc++", "-std=c++17", "-DNSYNC_ATOMIC_CPP11", "-DNSYNC_USE_CPP11_TIMEPOINT"] + [
        "-Iexternal/nsync/" + folder
        for folder in (
            "internal",
            "platform/c++11.futex",
            "platform/c++11",
            "platform/gcc",
            "platform/posix",
            "platform/arm",  # It assumes nothing of the order of loads and stores.
        )
    ],
    includes = ["public"],
    textual_hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
)
