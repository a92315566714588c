#pragma once

#include "reference/op.hpp"

namespace kcts {

/// A safetensors file's tensors, as views of the mapped file.
struct TensorFile {
  Tensors tensors;
  /// Tensors of types that no op takes, such as F64, with those types.
  std::map<std::string, std::string> foreign;

  /// A note on `foreign` to append to a refusal; empty if there are none.
  [[nodiscard]] std::string foreign_note() const;
};

TensorFile parse_safetensors(const std::shared_ptr<const std::byte>& bytes, size_t size);
TensorFile read_safetensors(const std::string& path);

/// Replaces the file only once the whole of it is written.
void write_safetensors(const std::string& path, const Tensors& tensors, Settings metadata);

}  // namespace kcts
