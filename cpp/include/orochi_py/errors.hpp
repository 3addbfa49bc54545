// What the core throws. Each class becomes the Python exception of the same or the obvious name.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "orochi_py/vocabulary.hpp"

namespace oro {

/// The base of every failure that is not the caller's own mistake.
struct OROCHI_API Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A back end, its compiler or its device cannot be used in this process.
struct OROCHI_API BackendUnavailableError : Error {
  using Error::Error;
};

/// A vendor call failed.
struct OROCHI_API DriverError : Error {
  DriverError(const std::string& message, std::string backend, std::string call, int code, std::string name)
      : Error(message),
        backend(std::move(backend)),
        call(std::move(call)),
        code(code),
        name(std::move(name)) {}
  std::string backend;
  std::string call;
  int code;
  std::string name;
};

struct OROCHI_API OutOfMemoryError : DriverError {
  using DriverError::DriverError;
};

/// A check of OROCHI_CPU_CHECK has found a bug in a kernel, or in the order of streams.
struct OROCHI_API KernelCheckError : DriverError {
  KernelCheckError(const DriverError& error, std::string kind) : DriverError(error), kind(std::move(kind)) {}
  std::string kind;  ///< "memory", "races", "init" or "streams".
};

/// Source did not compile. The message holds the log too.
struct OROCHI_API CompileError : Error {
  CompileError(const std::string& message, std::string log) : Error(message), log(std::move(log)) {}
  std::string log;
};

struct OROCHI_API InvalidPointerError : Error {
  using Error::Error;
};

struct OROCHI_API UnsupportedError : Error {
  using Error::Error;
};

struct OROCHI_API ClosedError : Error {
  using Error::Error;
};

/// Someone else destroyed or reset the context.
struct OROCHI_API ContextLostError : Error {
  using Error::Error;
};

/// A file is not a saved program that this release can read. In Python also a ValueError.
struct OROCHI_API ProgramFileError : Error {
  using Error::Error;
};

// A caller's mistake is a std::invalid_argument (ValueError), a std::out_of_range (IndexError), a
// std::overflow_error (OverflowError), or this. Files that cannot be read or written give
// std::system_error (OSError).
struct OROCHI_API TypeError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

}  // namespace oro
