#include "runners/engine/tensors/safetensors.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "runners/engine/tensors/draft_file.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Json = nlohmann::json;  // not the ordered kind, whose every insertion is a search

constexpr uint64_t kLongestHeader = 100'000'000;  // the format's own limit
constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kVersionKey = "kcts_format_version";

/// From the first 9 bytes of a file of `size`, or as many as it has.
uint64_t header_length(const std::byte* start, size_t size) {
  require(size >= 8, "it has {} bytes, so it is cut off or is not a safetensors file", size);
  require(size == 8 || start[8] == std::byte{'{'},
          "it is not a safetensors file (safetensors.torch.save_file writes one)");
  const uint64_t length = load_bits(start, 8);
  require(length <= kLongestHeader,
          "it is not a safetensors file, or its header is past the limit of 100 MB");
  require(length <= size - 8, "it is cut off: its header has {} bytes, but the whole file has {}",
          length, size);
  return length;
}

std::shared_ptr<const std::byte> map_file(const std::string& path, size_t& size) {
  std::error_code error;
  size = std::filesystem::file_size(path, error);
  require(!error, "cannot read it: {}", error.message());
  // Before mapping, so that a huge file of another kind is refused as that.
  std::array<std::byte, 9> start{};
  if (std::ifstream(path, std::ios::binary)
          .read(reinterpret_cast<char*>(start.data()), start.size()) ||
      size < start.size()) {
    header_length(start.data(), size);
  }
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) refuse("cannot read it: {}", std::strerror(errno));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
  if (bytes == MAP_FAILED) refuse("cannot read it: {}", std::strerror(errno));
  return {static_cast<const std::byte*>(bytes),
          [bytes, size](const std::byte*) { munmap(bytes, size); }};
}

Shape whole_numbers(const Json& list, const std::string& name) {
  const auto is_size = [](const Json& n) {
    return n.is_number_unsigned() && n.get<uint64_t>() <= INT64_MAX;
  };
  require(list.is_array() && std::all_of(list.begin(), list.end(), is_size),
          "the shape and offsets of '{}' must be lists of whole numbers", name);
  return list.get<Shape>();
}

void add_tensor(TensorFile& file, const std::string& name, const Json& entry,
                const std::shared_ptr<const std::byte>& data, Index data_bytes) {
  const std::string shown = excerpt(name);
  Shape shape = whole_numbers(entry.at("shape"), shown);
  const Shape range = whole_numbers(entry.at("data_offsets"), shown);
  require(range.size() == 2 && range[0] <= range[1], "'{}' has the offsets {}", shown,
          to_string(range));
  require(range[1] <= data_bytes,
          "it is cut off: '{}' ends at byte {} of the data, but there are only {}", shown, range[1],
          data_bytes);
  const std::string type = entry.at("dtype");
  const auto* format = std::find_if(kFormats.begin(), kFormats.end(),
                                    [&](const Format& f) { return f.safetensors_name == type; });
  if (format == kFormats.end()) {
    file.foreign[name] = type;
    return;
  }
  if (format->dtype == DType::e2m1) {
    require(!shape.empty() && shape.back() % 2 == 0, "'{}' is F4, so its last size must be even",
            shown);
    shape.back() /= 2;
  }
  const Tensor tensor(format->dtype, shape,
                      std::shared_ptr<const std::byte>(data, data.get() + range[0]));
  require(tensor.bytes() == range[1] - range[0], "'{}' is {} {}, which takes {} bytes, but has {}",
          shown, type, to_string(shape), tensor.bytes(), range[1] - range[0]);
  require(file.tensors.emplace(name, tensor).second, "it has two tensors named '{}'", shown);
}

TensorFile parse_bytes(const std::shared_ptr<const std::byte>& bytes, size_t size) {
  const uint64_t header_bytes = header_length(bytes.get(), size);
  const auto* text = reinterpret_cast<const char*>(bytes.get());
  const std::shared_ptr<const std::byte> data(bytes, bytes.get() + 8 + header_bytes);
  TensorFile file;
  std::string name;
  // Each entry is dropped once it is read. The parser would look through all that it holds after
  // each one, and would let the later of two with one name win.
  const auto take = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using Event = Json::parse_event_t;
    require(depth < 8, "its header is nested too deeply");
    if (depth != 1 || event == Event::object_start) return true;
    if (event == Event::key) {
      name = parsed;
      return true;
    }
    if (name != kMetadataKey) {
      require(event == Event::object_end, "its header's entry '{}' is no tensor", excerpt(name));
      add_tensor(file, name, parsed, data, static_cast<Index>(size - 8 - header_bytes));
    } else if (event == Event::object_end) {
      for (const auto& [key, value] : parsed.items()) {
        if (value.is_string()) file.metadata[key] = value;
      }
    }
    return false;
  };
  std::ignore = Json::parse(text + 8, text + 8 + header_bytes, take);
  return file;
}

void write_elements(const Tensor& tensor, const ByteSink& sink) {
  constexpr Index kPiece = Index{1} << 24;
  const int width = format_of(tensor.dtype()).bytes;
  std::vector<std::byte> piece(std::min(tensor.size(), kPiece) * width);
  for (Index first = 0; first < tensor.size(); first += kPiece) {
    const Index count = std::min(kPiece, tensor.size() - first);
    tensor.copy_to(piece.data(), first, count);
    sink(std::span(piece).first(count * width));
  }
}

}  // namespace

bool TensorFile::is_from_kcts() const { return metadata.contains(kVersionKey); }

TensorFile parse_safetensors(const std::shared_ptr<const std::byte>& bytes, size_t size) {
  try {
    return parse_bytes(bytes, size);
  } catch (const Json::exception& error) {
    refuse("its header is damaged: {}", excerpt(error.what()));
  }
}

TensorFile read_safetensors(const std::string& path) {
  try {
    size_t size = 0;
    const auto bytes = map_file(path, size);
    TensorFile file = parse_safetensors(bytes, size);
    file.path = path;
    return file;
  } catch (const InputError& error) {
    refuse("{}: {}", path, error.what());
  }
}

void serialise_safetensors(const Tensors& tensors, Settings metadata, const ByteSink& sink) {
  metadata.insert({{"format", "pt"}, {kVersionKey, "1"}});
  // Widest first, so that every tensor is aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::stable_sort(ordered.begin(), ordered.end(), [](const auto& a, const auto& b) {
    return format_of(a.second.dtype()).bytes > format_of(b.second.dtype()).bytes;
  });
  Json header = {{kMetadataKey, metadata}};
  Index offset = 0;
  for (const auto& [name, tensor] : ordered) {
    Shape shape = tensor.shape();
    if (tensor.dtype() == DType::e2m1) shape.back() *= 2;
    header[name] = {{"dtype", format_of(tensor.dtype()).safetensors_name},
                    {"shape", shape},
                    {"data_offsets", {offset, offset + tensor.bytes()}}};
    offset += tensor.bytes();
  }
  std::string text = header.dump();
  text.resize(ceil_div(std::ssize(text), 8) * 8, ' ');

  const uint64_t header_bytes = text.size();
  sink(std::as_bytes(std::span(&header_bytes, 1)));
  sink(std::as_bytes(std::span(text)));
  for (const auto& [name, tensor] : ordered) write_elements(tensor, sink);
}

void write_safetensors(const std::string& path, const Tensors& tensors, Settings metadata) {
  Index bytes = 0;
  for (const auto& [name, tensor] : tensors) bytes += tensor.bytes();
  try {
    DraftFile file(path, bytes);
    serialise_safetensors(tensors, std::move(metadata), [&](auto piece) { file.write(piece); });
    file.publish();
  } catch (const std::system_error& error) {
    refuse("cannot write the {} bytes of {}: {}", bytes, path, error.code().message());
  }
}

}  // namespace kcts
