#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// A safetensors file's tensors, as views of the mapped file.
struct TensorFile {
  Tensors tensors;
  Settings metadata = {};
  std::string path = {};  // empty for tensors that were given in memory

  [[nodiscard]] bool is_from_kcts() const;
};

/// These refuse a tensor of a type that no op takes, such as F64.
TensorFile parse_safetensors(const std::shared_ptr<const std::byte>& bytes, size_t size);
TensorFile read_safetensors(const std::string& path);

/// Replaces the file only once the whole of it is written.
void write_safetensors(const std::string& path, const Tensors& tensors, Settings metadata);

}  // namespace kcts
