#include "runners/engine/tensors/tensor_case.hpp"

#include <fmt/format.h>
#include <nettle/sha2.h>

#include <filesystem>
#include <fstream>

#include "cases/families/case_space.hpp"
#include "runners/engine/tensors/evaluation.hpp"
#include "runners/engine/tensors/operand_names.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

std::string sha256(const std::function<void(const ByteSink&)>& write) {
  sha256_ctx state{};
  sha256_init(&state);
  write([&](std::span<const std::byte> bytes) {
    sha256_update(&state, bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
  });
  std::array<uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&state, digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

/// That of the file which `save` would write.
std::string digest_of(const Tensors& inputs) {
  return sha256([&](const ByteSink& sink) { serialise_safetensors(inputs, {}, sink); });
}

bool is_stated_by(const Op& op, const std::string& name) {
  const Operand* input = op.find(name);
  return (input != nullptr && input->is_inline) ||
         std::ranges::count(op.attributes, name, &Attribute::name) > 0;
}

/// The attributes and inline inputs among some fields.
Settings stated_among(const Op& op, Settings fields) {
  std::erase_if(fields, [&](const auto& field) { return !is_stated_by(op, field.first); });
  return fields;
}

/// Under the names that implementations know them by.
Tensors named_as_declared(const Op& op, const Tensors& inputs) {
  Tensors declared;
  for (const Operand& input : op.inputs) {
    const std::vector<std::string> names = input.names_in(inputs);
    for (size_t i = 0; i < names.size(); ++i)
      declared.emplace(input.is_list ? member_name(input.name, i) : input.name,
                       inputs.at(names[i]));
  }
  return declared;
}

/// The case has its attributes, so the file's metadata has no say.
Tensors inputs_for(const Case& c, const TensorSource& source) {
  const Op& op = find_op(c.op());
  TensorFile file =
      with_operand_names(read_safetensors(source.path), op, source.names, true, false);
  file.metadata.clear();
  return named_as_declared(op, Evaluation(op.name, stated_among(op, c.all()), file).call().inputs);
}

std::optional<Case> dumped_case(const TensorFile& file) {
  if (!file.is_from_kcts() || !file.metadata.contains("case")) return std::nullopt;
  return Case::parse(file.metadata.at("case"));
}

bool have_same_shapes(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(
      a, b, [](const auto& x, const auto& y) { return x.second.shape() == y.second.shape(); });
}

}  // namespace

std::string inputs_path(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? (fs::path(path) / "inputs.safetensors").string() : path;
}

std::string saved_tensors_path(const std::string& folder, const std::string& digest) {
  return fs::path(folder) / (digest + ".safetensors");
}

bool has_digest(const std::string& path, const std::string& digest) {
  return digest == sha256([&](const ByteSink& sink) {
           std::ifstream file(path, std::ios::binary);
           for (std::string piece(1 << 16, '\0');
                file.read(piece.data(), std::ssize(piece)).gcount() > 0;)
             sink(std::as_bytes(std::span(piece).first(file.gcount())));
         });
}

Case case_of_file(const std::string& op_name, const Settings& words, const TensorSource& source) {
  const std::string path = inputs_path(source.path);
  const TensorFile file = read_safetensors(path);
  std::optional<Case> dumped = dumped_case(file);
  require(dumped || !op_name.empty(), "{} is not a dump, so it needs an op, as in: OP --in {}",
          path, shell_quote(source.path));
  const Op& op = find_op(dumped && op_name.empty() ? dumped->op() : op_name);
  if (dumped && dumped->op() != op.name) dumped.reset();
  const Evaluation evaluation(op.name, stated_among(op, words),
                              with_operand_names(file, op, source.names, true, false));
  const Tensors inputs = named_as_declared(op, evaluation.call().inputs);
  const std::string digest = digest_of(inputs);

  Settings fields = words;
  std::erase_if(fields, [&](const auto& field) { return is_stated_by(op, field.first); });
  for (const char* own : {"tensors", "cuts"})
    require(!fields.contains(own), "{}= is for a whole case, which reads op:v1:key=value", own);
  if (dumped && !dumped->has_tensors() && fields.empty() && is_valid(*dumped) &&
      have_same_shapes(Problem(*dumped).call().inputs, inputs) &&
      digest_of(Problem(*dumped).call().inputs) == digest)
    return *dumped;
  for (const Attribute& field : fields_with_tensors(op.name)) {
    if (!dumped) break;
    const std::string& value = dumped->word(field.name);
    if (field.choices.empty() || std::ranges::count(field.choices, value) > 0)
      fields.emplace(field.name, value);
  }
  for (const auto& [name, value] : evaluation.settings().all()) fields[name] = value;
  fields["tensors"] = digest;
  give_tensors(digest, {fs::absolute(path).lexically_normal(), source.names}, inputs);
  return {op.name, fields};
}

void find_tensors(const Case& c, const std::vector<std::string>& places,
                  const std::vector<std::string>& names) {
  if (!c.has_tensors()) return;
  const std::string& digest = c.word("tensors");
  std::string problem;
  for (const std::string& place : places) {
    std::error_code ignored;
    const std::string saved = saved_tensors_path(place, digest);
    if (fs::exists(saved, ignored)) {
      require(has_digest(saved, digest),
              "{} has changed since it was saved: its name is no longer its SHA-256", saved);
      return give_tensors(digest, {saved}, inputs_for(c, {saved}));
    }
    if (are_tensors_given(c)) continue;
    const TensorSource source{inputs_path(place), names};
    if (!fs::exists(source.path, ignored)) {
      const bool is_folder =
          fs::is_directory(place, ignored) || fs::path(place).filename() == kTensorFolder;
      if (problem.empty()) problem = fmt::format("{} is missing", is_folder ? saved : place);
      continue;
    }
    Tensors inputs = inputs_for(c, source);
    if (digest_of(inputs) == digest) return give_tensors(digest, source, std::move(inputs));
    problem = fmt::format("{} has changed, or does not have this case's tensors", source.path);
  }
  require(problem.empty(), "{}", problem);
  source_of(c);  // which refuses tensors that are nowhere
}

void take_tensors(const Case& c, const TensorSource& source) {
  if (!are_tensors_given(c)) give_tensors(c.word("tensors"), source, inputs_for(c, source));
}

Case uncut(const Case& c) {
  if (!c.has_tensors()) return c;
  const Call call = call_of(c);
  Settings fields = call.attributes.stated();
  for (const Attribute& field : fields_with_tensors(c.op()))
    fields.emplace(field.name, c.word(field.name));
  fields["tensors"] = digest_of(call.inputs);
  return {c.op(), fields};
}

}  // namespace kcts
