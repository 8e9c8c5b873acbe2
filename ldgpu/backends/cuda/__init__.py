"""Hot loops for CUDA devices: launches of the raw kernels."""
