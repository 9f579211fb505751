# Its own Bazel files would hide these folders from ours.
rm source/common/BUILD.bazel source/stubdata/BUILD.bazel
