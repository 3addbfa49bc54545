// The names of structs' data members, as far as they can be seen without a compiler.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace oro::compile {

/// By a struct's unqualified name. Empty where two definitions differ, or a member is not public.
using Members = std::map<std::string, std::vector<std::string>, std::less<>>;

/// Macros and conditionals can mislead it, so nothing that a launch writes may rest on it unchecked.
void find_members(std::string_view text, Members& members);

}  // namespace oro::compile
