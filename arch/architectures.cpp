#include "arch/architectures.hpp"

#include <algorithm>

#include "arch/defects.hpp"
#include "support/registry.hpp"
#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_architectures();

namespace {

// Not a global: emulated programs read the table before main.
std::vector<std::string> property_keys() {
  return {"like",
          "vendor",
          "wave",
          "shared_kib",
          "shared_kib_without_opt_in",
          "fp8",
          "fp8_mfma",
          "wmma",
          "fp8_mma_via_f16",
          "fp8_saturates",
          "atomics_flush_subnormals",
          "packed_atomic_f16",
          "packed_atomic_bf16",
          "max_block_threads",
          "max_block",
          "max_grid",
          "max_threads_per_dimension",
          "max_total_threads",
          "accumulator"};
}

bool may_have_wmma(const Architecture& arch) { return arch.vendor == "amd" && arch.wave == 32; }

void read_accumulators(const toml::node* node, bool known, Architecture& arch) {
  if (node == nullptr) return;
  const TomlTable units(*node, {"fp8", "b16"});
  for (const auto& [key, unit] :
       {std::pair{"fp8", &arch.fp8_accumulator}, std::pair{"b16", &arch.b16_accumulator}}) {
    if (units.find(key) == nullptr) continue;
    const TomlTable table(*units.find(key), {"block", "alignment_bits", "sum_bits", "rounding",
                                             "order", "flushes_subnormals", "exact"});
    table.require_keys({"block", "alignment_bits", "sum_bits", "rounding"});
    *unit = {};
    const std::vector<std::string> orders(Accumulator::kOrderNames.begin(),
                                          Accumulator::kOrderNames.end());
    std::string order = orders.front();
    table.read_choice("order", order, orders);
    unit->order = static_cast<Accumulator::Order>(std::find(orders.begin(), orders.end(), order) -
                                                  orders.begin());
    table.read("flushes_subnormals", unit->flushes_subnormals);
    table.read("exact", unit->exact);
    if (unit->order == Accumulator::Order::complemented) {
      require(unit == &arch.b16_accumulator, "{}: only accumulator.b16 can be complemented",
              position_of(*table.find("order")));
      unit->exact = false;
    }
    table.read("block", unit->block, 1, 1024);
    table.read("alignment_bits", unit->alignment_bits, 1, 52);
    table.read("sum_bits", unit->sum_bits, 1, 52);
    std::string rounding;
    table.read_choice("rounding", rounding, {"toward_zero", "nearest_even"});
    unit->truncates = rounding == "toward_zero";
    unit->known = known;
  }
}

void read_triple(const TomlTable& table, const std::string& key, std::array<int64_t, 3>& triple) {
  const toml::node* node = table.find(key);
  if (node == nullptr) return;
  const toml::array& values = as_array(*node);
  for (size_t axis = 0; axis < 3; ++axis) {
    triple.at(axis) = values.size() == 3 ? values[axis].value_exact<int64_t>().value_or(0) : 0;
    require(triple.at(axis) > 0 && triple.at(axis) <= UINT32_MAX,
            "{}: '{}' must be three whole numbers from 1 to 2^32 - 1", position_of(*node), key);
  }
}

void read_kib(const TomlTable& table, const std::string& key, int64_t& bytes) {
  int64_t kib = 0;
  table.read(key, kib, 1, 1024);
  if (kib != 0) bytes = kib * 1024;
}

void read_properties(const TomlTable& table, Architecture& arch) {
  table.read("wave", arch.wave, 32, 64);
  if (arch.wave % 32 != 0) refuse("{}: 'wave' must be 32 or 64", position_of(*table.find("wave")));
  read_kib(table, "shared_kib", arch.shared_bytes);
  read_kib(table, "shared_kib_without_opt_in", arch.shared_bytes_without_opt_in);
  table.read_choice("fp8", arch.fp8, {"none", "ocp", "fnuz"});
  table.read("fp8_mfma", arch.fp8_mfma);
  table.read_choice("wmma", arch.wmma, {"none", "rdna3", "rdna4"});
  table.read("fp8_mma_via_f16", arch.fp8_mma_via_f16);
  table.read("fp8_saturates", arch.fp8_saturates);
  table.read("atomics_flush_subnormals", arch.atomics_flush_subnormals);
  table.read("packed_atomic_f16", arch.packed_atomic_f16);
  table.read("packed_atomic_bf16", arch.packed_atomic_bf16);
  table.read("max_block_threads", arch.max_block_threads, 1, 1024);
  read_triple(table, "max_block", arch.max_block);
  read_triple(table, "max_grid", arch.max_grid);
  table.read("max_threads_per_dimension", arch.max_threads_per_dimension, 1,
             Architecture::kNoLimit);
  table.read("max_total_threads", arch.max_total_threads, 1, Architecture::kNoLimit);
  read_accumulators(table.find("accumulator"), true, arch);
}

void read_defect(const TomlTable& table, const toml::node& entry, Architecture& arch) {
  table.read_choice("defect", arch.defect, defect_names());
  if (arch.defect.empty()) return;
  // A verdict names the architecture and not the defect, so it must not pass for a real chip's.
  const Architectures built_in;
  require(
      !built_in.all().contains(built_in.canonical(arch.name)),
      "{}: a chip with a defect needs a name of its own, as in [arch.broken] with like = \"{}\"",
      position_of(entry), built_in.canonical(arch.name));
  const std::string lacking = lacking_for_defect(arch);
  require(lacking.empty(), "{}: the defect {} needs a chip with {}", position_of(entry),
          arch.defect, lacking);
}

/// A table's entries in the order of the file, so that `like` can name an earlier one.
std::vector<std::pair<std::string, const toml::node*>> in_file_order(const toml::node* node) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  if (node == nullptr) return entries;
  for (const auto& [name, entry] : as_table(*node)) entries.emplace_back(name.str(), &entry);
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  return entries;
}

}  // namespace

Properties properties_of(const Architecture& arch) {
  Properties all;
  const auto add = [&](const char* key, const auto& value) {
    all.emplace_back(key, fmt::format("{}", value));
  };
  const auto triple = [](const std::array<int64_t, 3>& sizes) {
    return fmt::format("[{}, {}, {}]", sizes[0], sizes[1], sizes[2]);
  };
  add("wave", arch.wave);
  add("shared_kib", arch.shared_bytes / 1024);
  add("shared_kib_without_opt_in",
      std::min(arch.shared_bytes_without_opt_in, arch.shared_bytes) / 1024);
  add("max_block_threads", arch.max_block_threads);
  add("max_block", triple(arch.max_block));
  add("max_grid", triple(arch.max_grid));
  if (arch.max_threads_per_dimension != Architecture::kNoLimit)
    add("max_threads_per_dimension", arch.max_threads_per_dimension);
  add("fp8", toml_string(arch.fp8));
  if (arch.fp8 != "none") add("fp8_saturates", arch.fp8_saturates);
  add("fp8_mfma", arch.fp8_mfma);
  if (may_have_wmma(arch)) add("wmma", toml_string(arch.wmma));
  add("packed_atomic_f16", arch.packed_atomic_f16);
  add("packed_atomic_bf16", arch.packed_atomic_bf16);
  add("atomics_flush_subnormals", arch.atomics_flush_subnormals);
  for (const auto& [key, unit] : {std::pair{"accumulator.fp8", arch.fp8_accumulator},
                                  std::pair{"accumulator.b16", arch.b16_accumulator}}) {
    if (!unit.known) continue;
    add(key,
        fmt::format(
            R"({{ block = {}, alignment_bits = {}, sum_bits = {}, rounding = "{}", order = "{}", flushes_subnormals = {}{} }})",
            unit.block, unit.alignment_bits, unit.sum_bits,
            unit.truncates ? "toward_zero" : "nearest_even",
            Accumulator::kOrderNames.at(static_cast<size_t>(unit.order)), unit.flushes_subnormals,
            unit.exact ? "" : ", exact = false"));
  }
  return all;
}

Architectures::Architectures() {
  for (const EmbeddedFile& file : embedded_architectures())
    add_text(file.text, std::string(file.name));
  profiled_.clear();
}

void Architectures::add_file(const std::string& path) { add_text(read_text_file(path), path); }

void Architectures::add_text(std::string_view text, const std::string& path) {
  const toml::table document = parse_versioned_toml(text, path);
  const TomlTable root(document, {"version", "vendor", "unknown_accumulator", "arch", "products"});
  read_accumulators(root.find("unknown_accumulator"), false, blank_);
  for (const auto& [name, node] : in_file_order(root.find("vendor"))) {
    const TomlTable table(*node, property_keys());
    if (!vendors_.contains(name))
      table.require_keys({"max_block_threads", "max_block", "max_grid"});
    Architecture& vendor = vendors_.try_emplace(name, blank_).first->second;
    vendor.vendor = name;
    read_properties(table, vendor);
  }
  for (const auto& [name, node] : in_file_order(root.find("products"))) {
    for (const toml::node& product : as_array(*node)) {
      require(product.is_string(), "{}: a product's name must be a string", position_of(product));
      products_[product.as_string()->get()] = name;
    }
  }
  for (const auto& [given, node] : in_file_order(root.find("arch"))) {
    std::vector<std::string> keys = property_keys();
    keys.emplace_back("defect");
    const TomlTable table(*node, keys);
    // An entry that says what it starts from defines its name, whatever else that could mean.
    const bool defines = table.find("like") != nullptr || table.find("vendor") != nullptr;
    const std::string name = defines ? given : canonical(given);
    std::string like = entries_.contains(name) ? name : "";
    table.read("like", like);
    if (table.find("like") != nullptr) like = canonical(like);
    if (!entries_.contains(like)) table.read_choice("like", like, keys_of(entries_));
    std::string vendor;
    table.read_choice("vendor", vendor, keys_of(vendors_));
    if (like.empty()) table.require_keys({"vendor", "wave", "shared_kib", "fp8"});
    Architecture arch = like.empty() ? vendors_.at(vendor) : entries_.at(like);
    require(vendor.empty() || vendor == arch.vendor, "{}: {} is made by {}, not {}",
            position_of(*node), like, arch.vendor, vendor);
    arch.name = name;
    read_properties(table, arch);
    arch.fp8_mfma &= arch.wave == 64 && arch.fp8 != "none";  // `like` may have brought it
    if (!may_have_wmma(arch)) arch.wmma = "none";
    read_defect(table, *node, arch);
    entries_.insert_or_assign(name, arch);
    profiled_.insert(name);
  }
}

std::string Architectures::only_profiled() const {
  return profiled_.size() == 1 ? *profiled_.begin() : "";
}

Architecture Architectures::unlisted(const std::string& name, const std::string& vendor) const {
  Architecture arch = vendors_.at(vendor);
  arch.name = name;
  arch.fp8 = "unknown";
  return arch;
}

}  // namespace kcts
