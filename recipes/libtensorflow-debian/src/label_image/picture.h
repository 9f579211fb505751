// Turns a picture's file into what a model's input takes.
#pragma once

#include "tfbuild_vendor/src/label_image/session.h"

namespace label_image {

struct Preparation {
  int64_t height, width;               // Zero takes the model's own.
  std::vector<float> mean, deviation;  // One for all channels, or one for each.
};

// `shape` is the input's: bytes of a file, or pixels with the channels last or first, with or
// without a batch before them.
Tensor PrepareInput(const std::string& path, TF_DataType type, Shape shape, const Preparation& how);

}  // namespace label_image
