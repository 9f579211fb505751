// Upstream generates these for phones, whose protobuf has no text format. Ours has.
#ifndef TFBUILD_PROTO_TEXT_H_
#define TFBUILD_PROTO_TEXT_H_

#include "absl/strings/str_replace.h"
#include "google/protobuf/text_format.h"
#include "tensorflow/core/framework/attr_value.pb.h"

namespace tensorflow {

// A default may hold a raw line break, as PrintV2's does, which protobuf would refuse.
inline bool ProtoParseFromString(const std::string& text, AttrValue* value) {
  return google::protobuf::TextFormat::ParseFromString(
      absl::StrReplaceAll(text, {{"\n", "\\n"}}), value);
}

inline const std::string& EnumName_DataType(DataType type) { return DataType_Name(type); }

}  // namespace tensorflow

#endif
