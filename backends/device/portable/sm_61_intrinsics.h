// Empty: what a kernel needs from this header is in the prelude, which comes before every source.
