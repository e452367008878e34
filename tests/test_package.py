import ast
import subprocess
import sys
from pathlib import Path

import mne_sdejs

# Each may import only from those before it.
ORDER = """solver _spans grouping continuous label_table recordings datasets features
selection evaluation viz _commands cli""".split()  # noqa: SIM905


def test_imports_run_one_way():
    root, n_checked = Path(mne_sdejs.__file__).parent, 0
    for file in root.rglob("*.py"):
        parts = file.relative_to(root).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                target = (node.module or node.names[0].name).split(".")[0]
                if target in ORDER:
                    assert ORDER.index(target) < ORDER.index(parts[0]), file
                    n_checked += 1
    assert n_checked > 20


def test_imports_are_light():
    script = """
import sys, mne_sdejs
assert "numba" not in sys.modules
import mne_sdejs.solver
assert not {"mne", "sklearn"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_readme_example_runs(real_data, monkeypatch, capsys):
    monkeypatch.setenv("MNE_DATASETS_BONN_PATH", str(real_data / "bonn"))
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    variables = {}
    exec(readme.split("```python")[1].split("```")[0], variables)
    assert variables["scores"].mean() > 0.97
    assert "Hz" in capsys.readouterr().out
