#include "support/toml_edit.hpp"

#include <optional>
#include <span>
#include <sstream>

#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {
namespace {

using Path = std::vector<std::string>;

std::optional<toml::table> parsed(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

/// The parser counts lines and characters from 1.
size_t offset_of(const std::string& text, toml::source_position position) {
  size_t offset = 0;
  for (size_t line = 1; line < position.line; ++line) offset = text.find('\n', offset) + 1;
  for (size_t column = 1; column < position.column && offset < text.size(); ++column) {
    ++offset;
    while ((text[offset] & 0xC0) == 0x80) ++offset;
  }
  return offset;
}

std::string dotted(std::span<const std::string> path) {
  std::vector<std::string> keys;
  for (const std::string& key : path) {
    const bool is_bare =
        !key.empty() &&
        key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    keys.push_back(is_bare ? key : toml_string(key));
  }
  return join(keys, ".");
}

/// On one line.
std::string text_of(const toml::node& node) {
  std::vector<std::string> parts;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table)
      parts.push_back(dotted(Path{std::string(key.str())}) + " = " + text_of(value));
    return "{ " + join(parts, ", ") + " }";
  }
  if (const toml::array* array = node.as_array()) {
    for (const toml::node& value : *array) parts.push_back(text_of(value));
    return "[" + join(parts, ", ") + "]";
  }
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

void replace(std::string& text, const toml::node& old, const toml::node& value) {
  const toml::array* olds = old.as_array();
  const toml::array* values = value.as_array();
  if (olds != nullptr && values != nullptr && olds->size() == values->size()) {
    // Comments may stand between the elements. The last goes first, so that the others stay put.
    for (size_t i = olds->size(); i-- > 0;) replace(text, (*olds)[i], (*values)[i]);
    return;
  }
  const size_t first = offset_of(text, old.source().begin);
  text.replace(first, offset_of(text, old.source().end) - first, text_of(value));
}

/// A table may have a header, have braces, or be implied by dotted keys or by deeper headers. The
/// parser does not say which, so these are the texts with the key in each place that could be
/// right.
std::vector<std::string> insertions(const std::string& text,
                                    const std::vector<toml::table*>& parents, const Path& path,
                                    const toml::node& value) {
  const auto entry = [&](size_t depth) {
    return dotted(std::span(path).subspan(depth)) + " = " + text_of(value);
  };
  std::vector<std::string> texts;
  for (size_t depth = parents.size(); depth-- > 0;) {
    const toml::table& parent = *parents[depth];
    const size_t start = offset_of(text, parent.source().begin);
    texts.push_back(text);
    if (text[start] == '{') {
      texts.back().insert(start + 1, " " + entry(depth) + (parent.empty() ? " " : ","));
    } else {
      texts.back().insert(text.find('\n', start) + 1, entry(depth) + "\n");
    }
  }
  const size_t last = path.size() - 1;
  texts.push_back(
      fmt::format("{}\n[{}]\n{}\n", text, dotted(std::span(path).first(last)), entry(last)));
  return texts;
}

void set(TomlUpdate& update, const Path& path, const toml::node& value) {
  toml::table document = toml::parse(update.text);
  std::vector<toml::table*> parents = {&document};
  for (const std::string& key : std::span(path).first(path.size() - 1))
    parents.push_back(parents.back()->get_as<toml::table>(key));
  const toml::node* old = parents.back()->get(path.back());
  std::vector<std::string> texts;
  if (old == nullptr) {
    texts = insertions(update.text, parents, path, value);
  } else if (old->is_table() && value.is_table()) {
    for (const auto& [key, inner] : *value.as_table()) {
      Path longer = path;
      longer.emplace_back(key.str());
      set(update, longer, inner);
    }
    return;
  } else {
    if (text_of(*old) == text_of(value)) return;
    update.replaced.push_back(dotted(path) + " = " + text_of(*old));
    replace(texts.emplace_back(update.text), *old, value);
  }
  value.visit([&](const auto& typed) { parents.back()->insert_or_assign(path.back(), typed); });
  for (const std::string& text : texts) {
    if (parsed(text) != document) continue;
    update.text = text;
    return;
  }
  refuse("cannot set {} and keep the rest of the file as it is", dotted(path));
}

}  // namespace

TomlUpdate update_toml(const std::string& text, const std::string& changes) {
  if (parsed(text + changes)) return {text + changes, {}};
  TomlUpdate update{text, {}};
  const toml::table values = toml::parse(changes);
  for (const auto& [key, value] : values) set(update, {std::string(key.str())}, value);
  return update;
}

}  // namespace kcts
