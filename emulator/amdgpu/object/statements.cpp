#include "emulator/amdgpu/object/statements.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Form = Operand::Form;
using Text = std::string_view;

struct Registers {
  Text name;
  Form form;
  int first;
  int count;
};

constexpr auto kNamedRegisters = std::to_array<Registers>({
    {"off", Form::none, 0, 0},
    {"null", Form::none, 0, 0},
    {"vcc", Form::scalar, kVcc, 2},
    {"vcc_lo", Form::scalar, kVcc, 1},
    {"vcc_hi", Form::scalar, kVcc + 1, 1},
    {"exec", Form::scalar, kExec, 2},
    {"exec_lo", Form::scalar, kExec, 1},
    {"exec_hi", Form::scalar, kExec + 1, 1},
    {"flat_scratch", Form::scalar, kFlatScratch, 2},
    {"flat_scratch_lo", Form::scalar, kFlatScratch, 1},
    {"flat_scratch_hi", Form::scalar, kFlatScratch + 1, 1},
    {"m0", Form::scalar, kM0, 1},
    {"src_scc", Form::scalar, kScc, 1},
});

constexpr auto kRegisterFiles = std::to_array<Registers>({
    {"v", Form::vector, 0, kFirstAccumulator},
    {"s", Form::scalar, 0, kVcc},
    {"a", Form::vector, kFirstAccumulator, kNamedRows - kFirstAccumulator},
    {"ttmp", Form::scalar, kTtmp, kM0 - kTtmp},
});

constexpr auto kSuffixes = std::to_array<std::pair<Text, Statement::Suffix>>({
    {"_e32", Statement::Suffix::e32},
    {"_e64", Statement::Suffix::e64},
    {"_sdwa", Statement::Suffix::sdwa},
    {"_e64_dpp", Statement::Suffix::dpp},
    {"_dpp", Statement::Suffix::dpp},
});

/// Removes both ends, if it has both.
bool strip(Text& text, Text front, Text back = "") {
  if (text.size() < front.size() + back.size() || !text.starts_with(front) || !text.ends_with(back))
    return false;
  text = text.substr(front.size(), text.size() - front.size() - back.size());
  return true;
}

/// Whether all of the text is such a number.
template <class Number, class... Base>
bool read_number(Text text, Number& number, Base... base) {
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && stop == text.data() + text.size();
}

std::optional<int64_t> integer_in(Text text) {
  const bool is_negative = strip(text, "-");
  const int base = strip(text, "0x") ? 16 : 10;
  uint64_t magnitude = 0;
  if (!read_number(text, magnitude, base)) return std::nullopt;
  return static_cast<int64_t>(is_negative ? -magnitude : magnitude);
}

bool read_constant(Text text, Operand& operand) {
  strip(text, "lit(", ")");
  if (const auto integer = integer_in(text)) {
    operand.form = text.find('x') == Text::npos ? Form::integer : Form::literal;
    operand.value = *integer;
    return true;
  }
  operand.form = Form::real;
  return text.find('.') != Text::npos && read_number(text, operand.real);
}

/// v1, v1.h, s[2:3] or vcc.
bool read_registers(Text text, Operand& operand) {
  for (const auto& [prefix, form, first, count] : kRegisterFiles) {
    Text range = text;
    if (!strip(range, prefix)) continue;
    if (form == Form::vector && strip(range, "", ".l")) operand.half = Operand::Half::low;
    if (form == Form::vector && strip(range, "", ".h")) operand.half = Operand::Half::high;
    const size_t colon = strip(range, "[", "]") ? range.find(':') : Text::npos;
    int low = 0;
    int high = 0;
    if (!read_number(range.substr(0, colon), low) || !read_number(range.substr(colon + 1), high))
      break;
    if (low < 0 || low > high || high >= count) return false;
    operand.form = form;
    operand.first = first + low;
    operand.count = high - low + 1;
    return true;
  }
  const auto* named = std::ranges::find(kNamedRegisters, text, &Registers::name);
  if (named == kNamedRegisters.end()) return false;
  operand.form = named->form;
  operand.first = named->first;
  operand.count = named->count;
  return true;
}

Operand parse_operand(Text text) {
  Operand operand;
  if (read_constant(text, operand)) return operand;
  operand.is_negated = strip(text, "neg(", ")") || strip(text, "-");
  operand.is_absolute = strip(text, "abs(", ")") || strip(text, "|", "|");
  operand.is_sign_extended = strip(text, "sext(", ")");
  if (read_registers(text, operand) || read_constant(text, operand)) return operand;
  operand.form = Form::name;
  operand.name = text;
  return operand;
}

Modifier parse_modifier(Text text) {
  // A swizzle is written as the value of `offset`.
  if (text.starts_with("offset:") && text.ends_with(')')) strip(text, "offset:");
  const size_t end = std::min(text.find_first_of(":("), text.size());
  Text value = text.substr(end);
  if (!strip(value, "(", ")")) strip(value, ":");
  Modifier modifier{std::string(text.substr(0, end)), std::string(value), {}};
  strip(value, "[", "]");
  while (!value.empty()) {
    const size_t comma = std::min(value.find(','), value.size());
    if (const auto number = integer_in(trim(value.substr(0, comma))))
      modifier.values.push_back(*number);
    value.remove_prefix(std::min(comma + 1, value.size()));
  }
  return modifier;
}

/// Takes the next word. Brackets and comments may hold spaces and commas.
Text take_word(Text& text) {
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char letter = text[end];
    if (depth == 0 && (letter == ' ' || letter == ',')) break;
    if (letter == '(' || letter == '[' || text.substr(end).starts_with("/*")) ++depth;
    if (letter == ')' || letter == ']' || text.substr(end).starts_with("*/")) --depth;
  }
  const Text word = text.substr(0, end);
  text.remove_prefix(end);
  return word;
}

/// Whether a word has a colon or brackets right after a name that is no operand's.
bool has_value(Text word) {
  const size_t end = word.find_first_of(":([|/-");
  if (end == Text::npos || (word[end] != ':' && word[end] != '(')) return false;
  const Text name = word.substr(0, end);
  return name != "neg" && name != "abs" && name != "sext" && name != "lit";
}

/// Commas part the operands, and spaces the modifiers.
Statement parse_alone(Text text) {
  Statement statement;
  statement.text = text;
  if (text.empty() || text[0] < 'a' || text[0] > 'z') return statement;
  Text opcode = take_word(text);
  for (const auto& [suffix, meaning] : kSuffixes) {
    if (!strip(opcode, "", suffix)) continue;
    statement.suffix = meaning;
    break;
  }
  statement.opcode = opcode;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const bool follows_comma = strip(text, ",");
    text = trim(text);
    const Text word = take_word(text);
    if (word.empty() || word == "|") continue;
    if ((is_first || follows_comma) && !has_value(word)) {
      Operand operand = parse_operand(word);
      // In `buffer_inv sc1`, a modifier comes first.
      const bool is_flag = is_first && operand.form == Form::name && !text.starts_with(',') &&
                           word.find_first_of("_[/") == Text::npos;
      if (!is_flag) {
        statement.operands.push_back(std::move(operand));
        continue;
      }
    }
    statement.modifiers.push_back(parse_modifier(word));
  }
  return statement;
}

}  // namespace

std::optional<ListedLine> parse_line(Text line) {
  const size_t comment = line.find("// ");
  const size_t colon = line.find(':', comment);
  if (colon == Text::npos) return std::nullopt;
  ListedLine listed{trim(line.substr(0, comment)), 0, 0};
  if (!read_number(line.substr(comment + 3, colon - comment - 3), listed.address, 16))
    return std::nullopt;
  constexpr size_t kDigits = 8;
  uint32_t word = 0;
  for (Text rest = line.substr(colon + 1);
       strip(rest, " ") && rest.size() >= kDigits && read_number(rest.substr(0, kDigits), word, 16);
       rest.remove_prefix(kDigits)) {
    listed.bytes += sizeof word;
  }
  return listed.bytes == 0 ? std::nullopt : std::optional(listed);
}

Statement parse_statement(Text text) {
  constexpr Text kBetween = " :: ";
  const size_t middle = text.find(kBetween);
  Statement statement = parse_alone(text.substr(0, middle));
  if (middle != Text::npos) {
    statement.text = text;
    statement.dual.push_back(parse_alone(text.substr(middle + kBetween.size())));
  }
  return statement;
}

}  // namespace kcts::emu::amdgpu
