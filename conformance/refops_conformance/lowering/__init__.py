"""Rewrite other dialects' nodes as ONNX nodes.

Bounds and indices go through as they were written wherever ONNX can take them, so that the runtime
does the wrapping and clamping and the check is not circular.
"""
