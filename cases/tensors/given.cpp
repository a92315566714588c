#include "cases/tensors/given.hpp"

#include <deque>
#include <filesystem>

#include "cases/families/family.hpp"
#include "cases/tensors/cut.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct Given {
  TensorSource source;
  Tensors inputs;
};

struct Store {
  std::mutex mutex;
  std::map<std::string, Given> by_digest;
  /// The latest calls, by their op, attributes, tensors and cuts. Shrinking asks for one cut more
  /// than the last that it kept.
  std::deque<std::pair<std::string, Call>> recent;

  const Given& given(const Case& c) const {
    const auto found = by_digest.find(c.word("tensors"));
    require(found != by_digest.end(), "the tensors {} are not at hand; name their file with --in",
            c.word("tensors"));
    return found->second;
  }

  Call after(const Op& op, const Call& whole, const std::string& key, const std::string& cuts) {
    constexpr size_t kMostRecent = 3;
    if (cuts.empty()) return whole;
    const auto known = std::ranges::find(recent, key + cuts, &std::pair<std::string, Call>::first);
    if (known != recent.end()) {
      std::rotate(recent.begin(), known, known + 1);
      return recent.front().second;
    }
    const size_t last = cuts.rfind('/') + 1;
    const Call before = after(op, whole, key, cuts.substr(0, last == 0 ? 0 : last - 1));
    Call call = after_cut(op, before, cuts.substr(last));
    std::ignore = op.answers(call);  // only a valid call can be cut again
    recent.emplace_front(key + cuts, call);
    if (recent.size() > kMostRecent) recent.pop_back();
    return call;
  }
};

Store& store() {
  static Store only;
  return only;
}

}  // namespace

std::vector<Attribute> fields_with_tensors(const std::string& op) {
  std::vector<Attribute> fields = find_op(op).attributes;
  for (const Field& field : family_fields(op)) {
    if (field.role == Field::Role::layout) {
      std::erase_if(fields.emplace_back(field).choices, [](const auto& name) {
        return std::ranges::count(kDistinctLayouts, name) == 0;
      });
    } else if (field.name == "grid" || field.name == "seed") {
      fields.push_back(field);
    } else if (field.name == "warm" || field.name == "brief") {
      fields.emplace_back(field).choices = {"false"};
    }
  }
  return fields;
}

void give_tensors(const std::string& digest, TensorSource source, Tensors inputs) {
  const std::scoped_lock lock(store().mutex);
  store().by_digest.try_emplace(digest, Given{std::move(source), std::move(inputs)});
}

bool are_tensors_given(const Case& c) {
  const std::scoped_lock lock(store().mutex);
  return !c.has_tensors() || store().by_digest.contains(c.word("tensors"));
}

TensorSource source_of(const Case& c) {
  const std::scoped_lock lock(store().mutex);
  if (!c.has_tensors()) return {};
  const TensorSource& source = store().given(c).source;
  return {std::filesystem::absolute(source.path), source.names};  // a worker may change its folder
}

Call call_of(const Case& c) {
  const Op& op = find_op(c.op());
  Settings settings;
  std::string key = c.op() + " " + c.word("tensors") + " ";
  for (const Attribute& attribute : op.attributes)
    key += (settings[attribute.name] = c.word(attribute.name)) + " ";
  const std::scoped_lock lock(store().mutex);
  const Call whole{store().given(c).inputs, Attributes(op.attributes, settings)};
  return store().after(op, whole, key, c.all().contains("cuts") ? c.word("cuts") : "");
}

std::string tensor_options(std::string (*quote)(const std::string&)) {
  const std::scoped_lock lock(store().mutex);
  std::set<std::string> places;
  for (const auto& [digest, given] : store().by_digest) {
    const std::filesystem::path path = given.source.path;
    std::string words = " --in " + quote(path.stem() == digest ? path.parent_path() : path);
    for (const std::string& name : given.source.names) words += " --tensor " + shell_quote(name);
    places.insert(words);
  }
  return join({places.begin(), places.end()}, "");
}

}  // namespace kcts
