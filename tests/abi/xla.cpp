// Our declarations of XLA's foreign function interface, against its header, which jaxlib ships.
#include "python/interop/xla.hpp"

#include <xla/ffi/api/c_api.h>

#include "checks.hpp"

namespace oro::python::xla {

#define SAME_FIELD(Ours, ours, Theirs, theirs)                                                         \
  static_assert(offsetof(Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs), "wrong offset: " #theirs); \
  static_assert(sizeof(Ours::ours) == sizeof(XLA_FFI_##Theirs::theirs), "wrong size: " #theirs);

static_assert(XLA_FFI_API_MAJOR == 0 && XLA_FFI_API_MINOR >= oldest_minor &&
              XLA_FFI_API_MINOR <= newest_minor);
CHECK_CONSTANT(metadata_extension, XLA_FFI_Extension_Metadata)
CHECK_CONSTANT(execute_stage, XLA_FFI_ExecutionStage_EXECUTE)
CHECK_CONSTANT(array_attribute, XLA_FFI_AttrType_ARRAY)
CHECK_CONSTANT(int64_elements, XLA_FFI_DataType_S64)
CHECK_CONSTANT(invalid_argument, XLA_FFI_Error_Code_INVALID_ARGUMENT)
CHECK_CONSTANT(internal_error, XLA_FFI_Error_Code_INTERNAL)
CHECK_CONSTANT(may_be_recorded, XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE)
CHECK_CONSTANT(sizeof(Version), XLA_FFI_Api_Version_STRUCT_SIZE)
CHECK_CONSTANT(sizeof(StreamQuery), XLA_FFI_Stream_Get_Args_STRUCT_SIZE)

SAME_FIELD(Version, major_number, Api_Version, major_version)
SAME_FIELD(Version, minor_number, Api_Version, minor_version)
SAME_FIELD(Metadata, version, Metadata, api_version)
SAME_FIELD(Metadata, traits, Metadata, traits)
SAME_FIELD(MetadataExtension, extension.type, Metadata_Extension, extension_base.type)
SAME_FIELD(MetadataExtension, metadata, Metadata_Extension, metadata)
SAME_FIELD(Buffer, data, Buffer, data)
SAME_FIELD(Buffer, rank, Buffer, rank)
SAME_FIELD(Buffer, shape, Buffer, dims)
SAME_FIELD(Buffers, count, Args, size)
SAME_FIELD(Buffers, items, Args, args)
SAME_FIELD(Buffers, count, Rets, size)
SAME_FIELD(Buffers, items, Rets, rets)
SAME_FIELD(ArrayAttribute, element_type, Array, dtype)
SAME_FIELD(ArrayAttribute, count, Array, size)
SAME_FIELD(ArrayAttribute, data, Array, data)
SAME_FIELD(Attributes, count, Attrs, size)
SAME_FIELD(Attributes, types, Attrs, types)
SAME_FIELD(Attributes, values, Attrs, attrs)
SAME_FIELD(NewError, message, Error_Create_Args, message)
SAME_FIELD(NewError, code, Error_Create_Args, errc)
SAME_FIELD(StreamQuery, context, Stream_Get_Args, ctx)
SAME_FIELD(StreamQuery, stream, Stream_Get_Args, stream)
SAME_FIELD(Api, new_error, Api, XLA_FFI_Error_Create)
SAME_FIELD(Api, get_stream, Api, XLA_FFI_Stream_Get)
SAME_FIELD(Frame, head.extensions, CallFrame, extension_start)
SAME_FIELD(Frame, api, CallFrame, api)
SAME_FIELD(Frame, context, CallFrame, ctx)
SAME_FIELD(Frame, stage, CallFrame, stage)
SAME_FIELD(Frame, operands, CallFrame, args)
SAME_FIELD(Frame, results, CallFrame, rets)
SAME_FIELD(Frame, attributes, CallFrame, attrs)

}  // namespace oro::python::xla
