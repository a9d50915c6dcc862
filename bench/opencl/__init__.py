"""Unmodified OpenCL programs: their start against rusticl, and their kernels against cody's."""
