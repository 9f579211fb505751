// Upstream generates this from git.
#ifndef TFBUILD_VERSION_INFO_H_
#define TFBUILD_VERSION_INFO_H_

#include "tensorflow/core/public/version.h"

#define TF_GIT_VERSION (std::string("v") + TF_VERSION_STRING + "-debian")
#define TF_COMPILER_VERSION __VERSION__
#define TF_CXX11_ABI_FLAG _GLIBCXX_USE_CXX11_ABI
#define TF_CXX_VERSION __cplusplus
#define TF_MONOLITHIC_BUILD 1

#endif
