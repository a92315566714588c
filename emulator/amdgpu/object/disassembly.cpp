#include "emulator/amdgpu/object/disassembly.hpp"

#include <utility>

#include "emulator/amdgpu/object/objdump.hpp"
#include "emulator/amdgpu/object/statements.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// The disassembler takes about as long to start as to read this much. What follows a function is
/// likely to be needed too.
constexpr size_t kUsualBytes = 16 << 10;

/// An ELF file that has nothing but these pieces. Each is a section, so that bytes which are no
/// instruction cannot reach into the next.
std::string file_of(std::span<const CodePiece> pieces, const std::byte* base, uint32_t flags) {
  using std::literals::operator""sv;
  std::string file(sizeof(Elf64_Ehdr), '\0');
  std::vector<Elf64_Shdr> sections(1);
  const auto add = [&](uint32_t type, std::string_view contents) -> Elf64_Shdr& {
    sections.push_back({1, type, 0, 0, file.size(), contents.size(), 0, 0, 1, 0});
    file += contents;
    return sections.back();
  };
  add(SHT_STRTAB, "\0.text\0\0"sv);
  for (const CodePiece& piece : pieces) {
    Elf64_Shdr& section = add(SHT_PROGBITS, as_text(piece.bytes));
    section.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    section.sh_addr = piece.bytes.data() - base;
  }
  while (file.size() % alignof(Elf64_Shdr) != 0) file += '\0';

  Elf64_Ehdr header{};
  std::ranges::copy(std::string_view(ELFMAG "\2\1\1\x40\2"), header.e_ident);  // for HSA, version 4
  header.e_type = ET_REL;
  header.e_machine = EM_AMDGPU;
  header.e_version = EV_CURRENT;
  header.e_shoff = file.size();
  header.e_flags = flags;
  header.e_ehsize = sizeof header;
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = sections.size();
  header.e_shstrndx = 1;
  std::memcpy(file.data(), &header, sizeof header);
  return file += as_text(std::as_bytes(std::span(sections)));
}

}  // namespace

/// Keeps the lines of each piece that came out whole. Returns what the disassembler complained of.
std::string Disassembly::disassemble(std::span<const CodePiece> pieces) {
  const std::byte* base = image_.bytes().data();
  const std::string file = file_of(pieces, base, chip_.number);
  std::vector<std::string> command = {objdump_, "--disassemble", "--disassemble-zeroes", "-"};
  if (chip_.family >= Family::rdna3) command.emplace_back("--mattr=+real-true16");
  const ProgramOutput output = run_program(std::move(command), std::as_bytes(std::span(file)));

  std::vector<Line> lines;
  const std::byte* next = pieces[0].bytes.data();
  for (std::string_view rest = output.text; !rest.empty() && !pieces.empty();) {
    const size_t size = std::min(rest.find('\n'), rest.size() - 1) + 1;
    const std::optional<ListedLine> line = parse_line(rest.substr(0, size));
    rest.remove_prefix(size);
    if (!line || line->address != static_cast<uint64_t>(next - base)) continue;
    lines.push_back({next, std::string(line->text)});
    next += line->bytes;
    if (next < pieces[0].bytes.data() + pieces[0].bytes.size()) continue;
    lines_[pieces.data()] = std::exchange(lines, {});
    pieces = pieces.subspan(1);
    if (!pieces.empty()) next = pieces[0].bytes.data();
  }
  return output.errors;
}

const std::vector<Disassembly::Line>& Disassembly::lines_of(const CodePiece& piece) {
  if (lines_.contains(&piece)) return lines_[&piece];
  const CodePiece* end = &piece + 1;
  for (size_t bytes = piece.bytes.size(); end <= &image_.code().back(); ++end) {
    bytes += end->bytes.size();
    if (bytes > kUsualBytes || lines_.contains(end)) break;
  }
  std::string errors = disassemble({&piece, end});
  // It may have been another piece that the disassembler failed on.
  if (!lines_.contains(&piece) && end > &piece + 1) errors = disassemble({&piece, 1});
  std::vector<Line>& lines = lines_[&piece];
  if (lines.empty()) {
    lines.push_back(
        {piece.bytes.data(),
         fmt::format("<{} failed: {}>", objdump_, excerpt(errors.substr(0, errors.find('\n'))))});
  }
  return lines;
}

std::vector<Statement> Disassembly::function_at(const std::byte* address) {
  const CodePiece* piece = image_.code_at(address);
  if (piece == nullptr) return {};
  const std::vector<Line>& lines = lines_of(*piece);
  std::vector<Statement> statements;
  statements.reserve(lines.size());
  for (const Line& line : lines) {
    const std::byte* end =
        &line == &lines.back() ? piece->bytes.data() + piece->bytes.size() : (&line + 1)->address;
    Statement& statement = statements.emplace_back(parse_statement(line.text));
    statement.address = line.address;
    statement.bytes = static_cast<int>(end - line.address);
    for (Statement& part : statement.dual) part.address = line.address;
  }
  return statements;
}

std::string Disassembly::name_of(std::span<const Statement> function) {
  return std::string(image_.code_at(function[0].address)->name);
}

InstructionPlaces Disassembly::places_of(std::span<const Statement> function) {
  std::vector<uint64_t> addresses;
  for (const Statement& each : function) addresses.push_back(each.address - image_.bytes().data());
  return debug_lines_.places_of(addresses);
}

std::string Disassembly::source_line_at(const std::byte* address) {
  const uint64_t offset = address - image_.bytes().data();
  return most_useful_line(debug_lines_.places_of({&offset, 1})[0]);
}

std::string Disassembly::text_at(const std::byte* address) {
  const CodePiece* piece = image_.code_at(address);
  if (piece == nullptr) return "";
  const std::vector<Line>& lines = lines_of(*piece);
  return std::prev(std::ranges::upper_bound(lines, address, {}, &Line::address))->text;
}

}  // namespace kcts::emu::amdgpu
