"""scripts/layers.py finds a circle of imports, however it is spelt."""

import pytest

from scripts.layers import circle_of_imports


@pytest.mark.parametrize(
    ("back", "is_circle"),
    [
        ("from .. import _c", False),
        ("from .. import _a", True),
        ("def f():\n    from .._a import g", True),
        ("if TYPE_CHECKING:\n    import rhoflow", True),
    ],
)
def test_a_circle_of_imports_is_found(tmp_path, back, is_circle):
    files = {
        "__init__.py": "from ._a import g",
        "_a.py": "from .plot import f",
        "_c.pyi": "",
        "plot/__init__.py": "from .page import f",
        "plot/page.py": back,
    }
    (tmp_path / "rhoflow/plot").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "rhoflow" / name).write_text(text)
    assert bool(list(circle_of_imports(tmp_path))) == is_circle
