// The user's text that is written into source or options. Each check throws std::invalid_argument unless the
// text ends where it is put, and leaves what follows as it was.
#pragma once

#include <string>

namespace oro::compile {

/// No line break and no NUL byte. The message calls the text `what`.
void require_one_line(const std::string& text, const std::string& what);

void check_define(const std::string& name, const std::string& value);
void check_undefine(const std::string& name);
void check_instance(const std::string& name);

}  // namespace oro::compile
