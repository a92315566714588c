#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// A safetensors file's tensors, as views of the mapped file.
struct TensorFile {
  Tensors tensors;
  Settings metadata = {};
  std::string path = {};  // empty for tensors that were given in memory
  Settings foreign = {};  // the tensors of types that no op takes, such as F64, with those types

  [[nodiscard]] bool is_from_kcts() const;
};

TensorFile parse_safetensors(const std::shared_ptr<const std::byte>& bytes, size_t size);
TensorFile read_safetensors(const std::string& path);

using ByteSink = std::function<void(std::span<const std::byte>)>;

/// Gives `sink` the bytes of the file that write_safetensors would write. Cases name tensors by the
/// digest of these, so they must stay as they are.
void serialise_safetensors(const Tensors& tensors, Settings metadata, const ByteSink& sink);
/// Replaces the file only once the whole of it is written.
void write_safetensors(const std::string& path, const Tensors& tensors, Settings metadata);

}  // namespace kcts
