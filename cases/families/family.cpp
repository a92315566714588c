#include "cases/families/family.hpp"

namespace kcts {
namespace {

Fields fields_of_family(const Family& family, const Signature& signature) {
  Fields fields = family.shape;
  for (const Attribute& attribute : signature.attributes) {
    if (std::ranges::count(family.shape, attribute.name, &Field::name) > 0) continue;
    const auto own = family.samples.find(attribute.name);
    fields.push_back(
        attribute_field(attribute, own == family.samples.end() ? Names() : own->second));
  }
  for (const Field& field : family.data) fields.push_back(completed(field, signature));
  for (const auto derive : {retyped_field, spaced_field}) {
    if (const Field field = derive(fields, signature); field.choices.size() > 1)
      fields.push_back(field);
  }
  if (fields.back().name == "spaced")
    fields.push_back(
        Field(Attribute::choice("spacing", {"strided", "far"}, "the layout of that one"))
            .never_drawn());
  return joined(
      std::move(fields),
      {Field(Attribute::flag("warm", "a call with the same shapes and other data comes first"))
           .mostly("false", 90),
       Field(Attribute::flag("brief", "in a large case, the emulator cuts long blocks short"))
           .never_drawn(),
       count_field("grid", "0", "unless 0, the largest grid that the target claims",
                   {"1", "2", "3"}),
       Field(Attribute::integer("seed", "0", "chooses the data, and the order of emulated threads"))
           .never_drawn()});
}

}  // namespace

const Fields& family_fields(const std::string& op) {
  static std::mutex mutex;
  static std::map<std::string, Fields> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(op); found != known.end()) return found->second;
  return known[op] = fields_of_family(find_family(op), find_op(op));
}

}  // namespace kcts
