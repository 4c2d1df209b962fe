//! Compiles LLVM IR for AMD GPUs into assembly, frame tables and metadata.
