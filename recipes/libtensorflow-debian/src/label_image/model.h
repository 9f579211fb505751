// Loads a frozen graph or a SavedModel, and finds its two ends.
#pragma once

#include "tfbuild_vendor/src/label_image/session.h"

namespace label_image {

struct Ends {
  TF_Output input, output;
};

// An empty name stands for the model's only input or output.
Ends LoadModel(Session& session, const std::string& path, const std::string& input,
               const std::string& output);

}  // namespace label_image
