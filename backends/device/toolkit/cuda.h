// Source tests this for the toolkit's version, which `written_for` gives.
#pragma once

#if defined(OROCHI_CUDA_VERSION) && !defined(CUDA_VERSION)
#define CUDA_VERSION OROCHI_CUDA_VERSION
#endif
