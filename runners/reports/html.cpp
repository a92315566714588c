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

/// The number of the first cause that has a part in this op and target.
size_t first_cause(const Reported& reported, const Summary& run, const Summary::Key& key) {
  const auto found = std::ranges::find_if(reported.causes, [&](const Cause& cause) {
    return std::ranges::any_of(cause.parts, [&](const Cause::Part& part) {
      return part.run == &run && part.key() == key;
    });
  });
  return found - reported.causes.begin() + 1;
}

std::string banner(const Summary& run) {
  const Verdict verdict = run.verdict();
  const char* tone = verdict.status == kConforms         ? "pass"
                     : verdict.status == kDoesNotConform ? "fail"
                                                         : "open";
  std::string text =
      markup(R"(<div class="verdict {}"><b>{}</b><details class="dim"><summary>{}</summary>)", tone,
             verdict.text, run.provenance().front());
  for (size_t i = 1; i < run.provenance().size(); ++i)
    text += markup("<p>{}</p>", run.provenance()[i]);
  text += "</details>";
  for (const std::string& entry : run.header.stale)
    text += markup("<div>Stale expectation: {}</div>", entry);
  return text + "</div>\n";
}

std::string cell(size_t cause, const Summary::Row& row) {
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
                ? markup(R"(<a href="#cause-{}"><b>{}</b></a> )", cause, count)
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

std::string matrix(const Reported& reported) {
  const std::span<const Summary> runs = reported.runs;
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
    for (const Summary& run : runs) {
      for (const RunTarget& target : run.header.targets) {
        const auto row = run.rows.find({op, target.target});
        text += row == run.rows.end() ? R"(<td class="skip">not run</td>)"
                                      : cell(first_cause(reported, run, row->first), row->second);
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
             R"(</svg><figcaption class="dim">Wrong elements of {}[{}] as first seen, with its last axis across</figcaption></figure>)",
             map.output, fmt::format("{}", fmt::join(map.shape, ",")));
}

std::string evidence_of(const Cause::Part& part) {
  const Result& result = part.smallest.result;
  std::string text =
      markup(R"(<pre class="replay">{}</pre><div class="evidence"><div><pre>{}</pre>)",
             part.replay_line(), part.evidence());
  if (part.smallest.smallest() != part.smallest.case_text) {
    text += markup(R"(<details><summary class="dim">As it was first seen</summary><pre>{}
{}</pre></details>)",
                   part.smallest.case_text, indented(result.findings));
  }
  text += "</div>" + (result.map ? figure(*result.map) : "") + "</div>";
  if (!result.script.empty())
    text +=
        markup("<details><summary>Without kcts</summary><pre>{}</pre></details>", result.script);
  return text;
}

std::string card(size_t number, const Cause& cause) {
  std::string text =
      markup(
          R"(<article id="cause-{0}"><h3>{0}. {1} <span class="dim">{2}, implementation {3}</span></h3><p>{4}</p>)",
          number, cause.title(), cause.tally(), cause.parts.front().run->header.implementation,
          cause.extent()) +
      evidence_of(cause.parts.front());
  if (cause.parts.size() == 1) return text + "</article>\n";
  text += markup("<details><summary>{} more ops or targets with this cause</summary>",
                 cause.parts.size() - 1);
  for (const Cause::Part& part : std::span(cause.parts).subspan(1)) {
    text += markup(R"(<h4>{} on {} <span class="dim">{} failed</span></h4>)", part.smallest.op(),
                   part.run->label(part.smallest.target), part.count) +
            evidence_of(part);
  }
  return text + "</details></article>\n";
}

std::string section_of(const std::vector<Cause>& causes) {
  if (causes.empty()) return "";
  std::string index;
  std::string cards;
  for (size_t i = 0; i < causes.size(); ++i) {
    index += markup(R"(<li><a href="#cause-{}">{}</a> <span class="dim">{}</span></li>)", i + 1,
                    causes[i].title(), causes[i].tally());
    cards += card(i + 1, causes[i]);
  }
  return "<h2>Causes</h2>\n" + (causes.size() > 2 ? "<ol>" + index + "</ol>\n" : "") + cards;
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

std::string html_report(const Reported& reported) {
  const std::span<const Summary> runs = reported.runs;
  std::string text = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>kcts report</title><style>
{}</style></head><body><h1>kcts report</h1>
)",
                                 embedded_style().front().text);
  for (const Summary& run : runs) text += banner(run);
  text += section_of(reported.causes) + matrix(reported);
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
