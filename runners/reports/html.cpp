// The page is filled in from patterns. An XML library cannot write it, as HTML has other rules for
// empty elements and for the text of a style sheet.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "runners/reports/characters.hpp"
#include "runners/reports/reports.hpp"
#include "support/text.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_style();

namespace {

/// For inside an element or a quoted attribute.
std::string escaped(const std::string& text) {
  static const std::map<char, const char*> entities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
  std::string html;
  for (const char byte : markup_characters(text))
    html += entities.contains(byte) ? entities.at(byte) : std::string(1, byte);
  return html;
}

/// As fmt::format, with every argument escaped.
template <class... Args>
std::string markup(std::string_view pattern, const Args&... args) {
  return fmt::format(fmt::runtime(pattern), escaped(fmt::format("{}", args))...);
}

std::string anchor(size_t run, const Summary::Key& key) {
  return fmt::format("{}-{}-{}", run, key.first, key.second);
}

std::string banner(const Summary& run) {
  const Verdict verdict = run.verdict();
  const char* tone = verdict.status == kConforms         ? "pass"
                     : verdict.status == kDoesNotConform ? "fail"
                                                         : "open";
  std::string text = markup(R"(<div class="verdict {}"><b>{}</b><br><span class="dim">{}</span>)",
                            tone, verdict.text, run.header.build);
  for (const std::string& entry : run.header.stale)
    text += markup("<br>Stale expectation: {}", entry);
  return text + "</div>\n";
}

std::string cell(size_t number, const Summary::Key& key, const Summary::Row& row) {
  const char* tone = row.counts.problems() > 0          ? "fail"
                     : !row.counts.is_tested()          ? "skip"
                     : row.counts.of(Status::xfail) > 0 ? "open"
                                                        : "pass";
  std::string text = markup(R"(<td class="{}">)", tone);
  for (size_t i = 0; i < kStatusNames.size(); ++i) {
    const auto status = static_cast<Status>(i);
    if (row.counts.of(status) == 0) continue;
    const std::string count = fmt::format("{} {}", row.counts.of(status), name_of(status));
    text += is_failure(status) || status == Status::xpass
                ? markup(R"(<a href="#{}"><b>{}</b></a> )", anchor(number, key), count)
            : status == Status::pass ? markup("{} ", count)
                                     : markup(R"(<span class="tag">{}</span> )", count);
  }
  if (row.counts.sampled() > 0)
    text += markup(R"(<span class="tag">{} sampled</span>)", row.counts.sampled());
  text += markup(R"(<br><span class="dim">edges {})", row.edges_text());
  if (row.bound_share > 0) {
    text += markup(R"( &middot; bound <span class="bar"><span style="width:{}%"></span></span> {})",
                   std::min(std::ceil(100 * row.bound_share), 100.0), row.bound_text());
  }
  return text + "</span></td>";
}

std::string matrix(std::span<const Summary> runs) {
  std::string text = R"(<h2>Ops and targets</h2><div class="scroll"><table><tr><th>Op</th>)";
  std::set<std::string> ops;
  for (const Summary& run : runs) {
    for (const auto& entry : run.rows) ops.insert(entry.first.first);
    for (const RunTarget& t : run.header.targets) {
      text +=
          markup(R"(<th>{} <span class="tag">{}</span><br><span class="dim">{}: {}{}</span></th>)",
                 t.target,
                 !t.emulated                ? "hardware"
                 : run.is_on_host(t.target) ? "on the host"
                                            : "emulated",
                 run.header.implementation, t.device, t.driver == "none" ? "" : ", " + t.driver);
    }
  }
  text += "</tr>\n";
  for (const std::string& op : ops) {
    text += markup("<tr><th>{}</th>", op);
    for (size_t i = 0; i < runs.size(); ++i) {
      for (const RunTarget& target : runs[i].header.targets) {
        const auto row = runs[i].rows.find({op, target.target});
        text += row == runs[i].rows.end() ? R"(<td class="skip">not run</td>)"
                                          : cell(i, row->first, row->second);
      }
    }
    text += "</tr>\n";
  }
  return text +
         R"(</table></div><p class="dim">Edges are the situations that the generator aims at. The bar is the largest
fraction of an element's error bound that a passing case used; * marks a conservative bound. A sampled case ran only some of its blocks.
A weak one would pass with a grossly wrong answer too, and counts for nothing. In an empty one, or one with addresses only, no value was judged.</p>)";
}

std::string figure(const ErrorMap& map) {
  size_t across = 1;
  std::string squares;
  for (size_t y = 0; y < map.cells.size(); ++y) {
    across = std::max(across, map.cells[y].size());
    for (size_t x = 0; x < map.cells[y].size(); ++x) {
      const int share = map.cells[y][x] - '0';
      if (share > 0)
        squares += fmt::format(R"(<rect x="{}" y="{}" width="1" height="1" opacity="{:.2f}"/>)", x,
                               y, 0.28 + 0.08 * share);
    }
  }
  return markup(
             R"(<figure><svg role="img" aria-label="Where {0} is wrong" width="288" height="{1}" viewBox="0 0 {2} {3}" )"
             R"(preserveAspectRatio="none" shape-rendering="crispEdges">)",
             map.output, std::min<size_t>(24 * map.cells.size(), 144), across, map.cells.size()) +
         squares +
         markup(
             R"(</svg><figcaption class="dim">Wrong elements of {}[{}], with its last axis across</figcaption></figure>)",
             map.output, fmt::format("{}", fmt::join(map.shape, ",")));
}

std::string failures(size_t number, const Summary& run) {
  std::string text;
  std::set<Summary::Key> anchored;
  for (const auto& [id, problem] : run.problems) {
    const Record& first = problem.first;
    text += anchored.insert(id.first).second
                ? markup(R"(<article id="{}">)", anchor(number, id.first))
                : "<article>";
    text += markup(
        R"(<h3>{} on {}: {} <span class="dim">{} {} of {}</span></h3><pre class="replay">{}</pre>)"
        R"(<div class="evidence"><div><span class="dim">First seen in {}</span><pre>{}</pre></div>)",
        id.first.first, run.label(first.target), problem.kind(), problem.count,
        problem.count == 1 ? "case" : "cases", run.header.implementation, run.replay_line(first),
        first.case_text, problem.evidence());
    text += (first.result.map ? figure(*first.result.map) : "") + "</div>";
    if (!first.result.script.empty())
      text += markup("<details><summary>Without kcts</summary><pre>{}</pre></details>",
                     first.result.script);
    text += "</article>\n";
  }
  return text;
}

/// A heading, and a folded list for each op and target for which `items_of` gives any.
template <class Items>
std::string lists(const char* heading, std::span<const Summary> runs, Items items_of) {
  std::string text;
  for (const Summary& run : runs) {
    for (const auto& [key, row] : run.rows) {
      const std::vector<std::string> items = items_of(row);
      if (items.empty()) continue;
      text += markup(R"(<details><summary>{} on {} <span class="dim">{}: {}</span></summary><ul>)",
                     key.first, run.label(key.second), run.header.implementation, items.size());
      for (const std::string& item : items) text += markup("<li>{}</li>", item);
      text += "</ul></details>\n";
    }
  }
  return text.empty() ? "" : markup("<h2>{}</h2>\n", heading) + text;
}

std::vector<std::string> counted(const std::map<std::string, size_t>& reasons) {
  std::vector<std::string> items;
  for (const auto& [reason, count] : reasons)
    items.push_back(fmt::format("{} ({} cases)", reason, count));
  return items;
}

}  // namespace

std::string html_report(std::span<const Summary> runs) {
  std::string text = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>kcts report</title><style>
{}</style></head><body><h1>kcts report</h1>
)",
                                 embedded_style().front().text);
  std::string failed;
  for (size_t i = 0; i < runs.size(); ++i) {
    text += banner(runs[i]);
    failed += failures(i, runs[i]);
  }
  text += matrix(runs) + (failed.empty() ? "" : "<h2>Failures</h2>\n" + failed);
  for (const auto& [heading, status] : {std::pair{"Known failures", Status::xfail},
                                        {"Unsupported", Status::unsupported},
                                        {"Not modelled", Status::not_modelled},
                                        {"Weak", Status::weak}}) {
    text += lists(heading, runs, [which = status](const Summary::Row& row) {
      return counted(row.reasons_for(which));
    });
  }
  text += lists("Edges never reached", runs, [](const Summary::Row& row) { return row.unreached; });
  return text + "</body></html>\n";
}

}  // namespace kcts
