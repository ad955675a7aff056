"""A graph through the oracle: its answer, its ONNX form, its verdict and its notation."""
