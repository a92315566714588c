"""Gives PyTorch, Triton and pytest the emulated GPU, in any Python that kcts starts.

That Python need not have kcts or NumPy installed, so this package imports neither.
"""
