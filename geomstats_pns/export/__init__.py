"""Fitted models as ONNX graphs and torch modules. An extra is imported when it is first needed."""

from geomstats_pns.export.convert import to_onnx, to_torch

__all__ = ["to_onnx", "to_torch"]
