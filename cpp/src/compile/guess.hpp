// The kernels of a plain source, as the lexer sees them. If a build bears that out, the survey is spared.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oro::compile {

/// Qualified names, without templates. Nothing if a macro or a conditional has a say, or a name is
/// overloaded.
std::optional<std::vector<std::string>> guess_kernels(std::string_view text);

}  // namespace oro::compile
