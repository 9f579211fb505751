# Leave out what only Google's own Bazel knows.
: >BUILD
sed -i '/default_applicable_licenses/d' ruy/BUILD ruy/profiler/BUILD
sed -i 's/"$(STACK_FRAME_UNLIMITED)",\{0,1\}//' ruy/BUILD ruy/*.bzl
