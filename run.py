"""Set up a private environment in .venv, and run eigenbrain or its tests there. Needs only Python 3.11+.

python run.py demo           any eigenbrain command
python run.py test           the tests; further arguments go to pytest
python run.py setup neural   install with these extras, and run nothing
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
#: What would need a compiler, if pip were let to build it.
COMPILED = (
    "h5py",
    "isal",
    "llvmlite",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "python-calamine",
    "scikit-learn",
    "scipy",
)


def install(extras):
    """Install the package with its extras, unless these very requirements are installed already."""
    pins = ROOT / "constraints.txt"
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + pins.read_bytes()).hexdigest()[:12]
    stamps = [ENVIRONMENT / f"installed-{name}-{digest}" for name in ("core", *extras)]
    if all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing eigenbrain in {ENVIRONMENT}. This takes a minute or two, once.", flush=True)
    if not any(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    target = f".[{','.join(extras)}]" if extras else "."
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # Wheels come first, so that no compiler is needed wherever some version of each library has one.
    pip += ["--prefer-binary", "--editable", target]
    pinned = ["--constraint", pins.name, "--only-binary", ",".join(COMPILED)]
    if subprocess.call([*pip, *pinned], cwd=ROOT):
        print("The pinned versions do not install here. Trying the newest versions that do.", flush=True)
        if subprocess.call(pip, cwd=ROOT):
            sys.exit("The install failed; pip's message is above.")
    for stamp in stamps:
        stamp.touch()


def main(command="--help", *arguments):
    if sys.hexversion < 0x030B0000:
        sys.exit("eigenbrain needs Python 3.11 or later.")
    install({"setup": arguments, "test": ["dev"]}.get(command, []))
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", "--numprocesses=2", *arguments], cwd=ROOT)
    return 0 if command == "setup" else subprocess.call([PYTHON, "-m", "eigenbrain", command, *arguments])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
