"""Packs the installed build back ends as wheels, for isolated builds that may not use an index."""

import sys
import zipfile
from importlib import import_module, metadata
from pathlib import Path

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
for name, packages in {
    "setuptools": ["setuptools", "_distutils_hack", "distutils-precedence.pth"],
    "scikit_build_core": ["scikit_build_core"],
    "packaging": ["packaging"],
    "pathspec": ["pathspec"],
}.items():
    site, dist = Path(import_module(name).__file__).parent.parent, metadata.distribution(name)
    info = f"{name}-{dist.version}.dist-info/"
    with zipfile.ZipFile(folder / f"{name}-{dist.version}-py3-none-any.whl", "w") as wheel:
        for package in packages:
            for path in [site / package, *(site / package).rglob("*")]:
                if path.is_file() and path.suffix != ".pyc":
                    wheel.write(path, path.relative_to(site))
        wheel.writestr(info + "METADATA", dist.read_text("METADATA") or dist.read_text("PKG-INFO"))
        wheel.writestr(info + "entry_points.txt", dist.read_text("entry_points.txt") or "")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(info + "RECORD", "".join(f"{n},,\n" for n in [*wheel.namelist(), info + "RECORD"]))
