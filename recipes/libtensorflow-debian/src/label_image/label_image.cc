// Prints the five likeliest classes of a picture. Its flags have the names of upstream's example.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tfbuild_vendor/src/label_image/model.h"
#include "tfbuild_vendor/src/label_image/picture.h"

ABSL_FLAG(std::string, image, "", "A JPEG, PNG, GIF or BMP file");
ABSL_FLAG(std::string, graph, "", "A frozen graph, or a SavedModel's folder");
ABSL_FLAG(std::string, labels, "", "A text file with one line for each class");
ABSL_FLAG(int, input_width, 0, "The width to resize to, if the model does not say");
ABSL_FLAG(int, input_height, 0, "The height to resize to, if the model does not say");
ABSL_FLAG(std::string, input_mean, "0", "Taken from each pixel of 0 to 255: a number, or R,G,B");
ABSL_FLAG(std::string, input_std, "255", "Then divides each pixel: a number, or R,G,B");
ABSL_FLAG(std::string, input_layer, "", "The input's name, if the model has several");
ABSL_FLAG(std::string, output_layer, "", "The output's name, if the model has several");

namespace label_image {
namespace {

constexpr size_t kShown = 5;
constexpr char kExample[] = "label_image --graph=model.pb --image=cat.jpg --labels=labels.txt";

std::vector<float> Numbers(const absl::Flag<std::string>& flag) {
  const std::string text = absl::GetFlag(flag);
  std::vector<float> numbers;
  for (const absl::string_view word : absl::StrSplit(text, ',')) {
    if (!absl::SimpleAtof(word, &numbers.emplace_back()) || !std::isfinite(numbers.back())) {
      throw Problem("'" + text + "' is not a number, or three such as 123.7,116.3,103.5.");
    }
  }
  return numbers;
}

std::vector<std::string> ReadLabels(const std::string& path) {
  if (path.empty()) return {};
  const std::string text = ReadFile(path);
  std::vector<std::string> labels = absl::StrSplit(
      absl::StripTrailingAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")), '\n');
  for (std::string& label : labels) absl::StripAsciiWhitespace(&label);
  return labels;
}

std::vector<float> ScoresIn(const Tensor& output) {
  if (TF_TensorType(output.get()) != TF_FLOAT) {
    throw Problem("The model's output is not float32 scores. Name another with --output_layer.");
  }
  const auto* first = static_cast<const float*>(TF_TensorData(output.get()));
  const std::vector<float> scores(first, first + TF_TensorElementCount(output.get()));
  if (std::any_of(scores.begin(), scores.end(), [](float score) { return std::isnan(score); })) {
    throw Problem("The model answered NaN. Check --input_mean and --input_std.");
  }
  return scores;
}

void PrintBest(const std::vector<float>& scores, const std::vector<std::string>& labels) {
  if (!labels.empty() && labels.size() != scores.size()) {
    throw Problem(absl::StrCat(
        "The model has ", scores.size(), " classes, and --labels has ", labels.size(), " lines. ",
        "Give one line for each class. Some models have a class for the background first."));
  }
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return scores[a] > scores[b]; });
  order.resize(std::min(order.size(), kShown));
  for (const size_t i : order) {
    std::printf("%s (%zu): %g\n", labels.empty() ? "class" : labels[i].c_str(), i, scores[i]);
  }
}

void Label(bool has_other_words) {
  const std::string graph = absl::GetFlag(FLAGS_graph), image = absl::GetFlag(FLAGS_image);
  if (has_other_words || graph.empty() || image.empty()) {
    throw Problem(absl::StrCat("Name the model and the picture, as in: ", kExample));
  }
  const Preparation how{absl::GetFlag(FLAGS_input_height), absl::GetFlag(FLAGS_input_width),
                        Numbers(FLAGS_input_mean), Numbers(FLAGS_input_std)};
  if (std::count(how.deviation.begin(), how.deviation.end(), 0)) {
    throw Problem("--input_std divides each pixel, so it cannot be 0. Give 1 to leave them.");
  }
  const std::vector<std::string> labels = ReadLabels(absl::GetFlag(FLAGS_labels));
  Session session(graph);
  const Ends ends = LoadModel(session, graph, absl::GetFlag(FLAGS_input_layer),
                              absl::GetFlag(FLAGS_output_layer));
  const TF_DataType type = TF_OperationOutputType(ends.input);
  const Shape shape = session.ShapeOf(ends.input, Shape(type == TF_STRING ? 0 : 4, -1));
  session.Feed(ends.input, PrepareInput(image, type, shape, how));
  PrintBest(ScoresIn(session.Run(ends.output)), labels);
}

}  // namespace
}  // namespace label_image

int main(int count, char** words) {
  absl::SetProgramUsageMessage(
      absl::StrCat("prints a picture's five likeliest classes. Example: ", label_image::kExample));
  const bool has_other_words = absl::ParseCommandLine(count, words).size() > 1;
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", /*overwrite=*/0);
  try {
    label_image::Label(has_other_words);
    return 0;
  } catch (const std::bad_alloc&) {
    std::fputs("label_image: Out of memory. Try a smaller model or picture.\n", stderr);
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "label_image: %s\n", problem.what());
  }
  return 1;
}
