"""Trees as text, pictures and rules; any model as SQL, ONNX or JSON."""

from skdtx.export._json import from_json, to_json
from skdtx.export._onnx import to_onnx
from skdtx.export._sklearn import to_sklearn
from skdtx.export._sql import export_sql
from skdtx.export._views import explain, export_graphviz, export_rules, export_text

__all__ = [
    "explain",
    "export_graphviz",
    "export_rules",
    "export_sql",
    "export_text",
    "from_json",
    "to_json",
    "to_onnx",
    "to_sklearn",
]
