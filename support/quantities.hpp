#pragma once

#include <cstdint>
#include <string_view>

namespace kcts {

// These refuse text that they do not understand, and name `what` when they do.

/// `90`, `1.5m`, `1h30m`, or as Slurm writes it: `10:00`, `00:10:00`, `1-12`, `1-12:00:00`.
double parse_seconds(std::string_view text, std::string_view what);
/// `4096`, `512MiB` or `1.5G`. All units are powers of 1024.
int64_t parse_bytes(std::string_view text, std::string_view what);
/// `0.5` or `50%`.
double parse_share(std::string_view text, std::string_view what);

}  // namespace kcts
