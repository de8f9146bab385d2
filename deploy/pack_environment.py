"""Pack this Python, reelsift and its dependencies into an archive that travels with a job.

Nothing is downloaded: tasks get the very versions that the driver runs. Nodes need no Python of
their own, only the same processor type as this machine and a glibc at least as new.
"""

import argparse
import compileall
import importlib.metadata
import importlib.util
import os
import py_compile
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

OWN_PACKAGES = ("reelsift", "reelsift_conf", "reelsift_jobs")
UNNEEDED_IN_STDLIB = ("*-packages", "config-*", "ensurepip", "idlelib", "test", "*tkinter*")
# These must match the node's own loader.
GLIBC = re.compile(r"ld-linux|lib(c|dl|m|pthread|resolv|rt|util)\.so")

LAUNCHER = """\
#!/bin/sh
root=$(dirname "$(dirname "$(readlink -f "$0")")")
export PYTHONHOME="$root" PYTHONNOUSERSITE=1
export PYTHONPATH="$root/packages${PYTHONPATH:+:$PYTHONPATH}"
export LD_LIBRARY_PATH="$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$root/bin/interpreter" "$@"
"""
# Python reads no .pth files on PYTHONPATH, and the distutils that mrjob imports comes from one.
SITECUSTOMIZE = "import os, site\nsite.addsitedir(os.path.dirname(__file__))\n"


def dependencies(extras: Iterable[str]) -> set[str]:
    """The distributions that reelsift needs, directly or not."""
    seen: set[tuple[str, str]] = set()
    pending = [("reelsift", extra) for extra in ("", *extras)]
    while pending:
        name, extra = needed = pending.pop()
        if needed in seen:
            continue
        seen.add(needed)
        for requirement in map(Requirement, importlib.metadata.requires(name) or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
                dependency = canonicalize_name(requirement.name)
                pending += [(dependency, extra) for extra in ("", *requirement.extras)]
    return {name for name, _ in seen} - {"reelsift"}


def copy_packages(names: Iterable[str], target: Path) -> None:
    for name in names:
        for file in importlib.metadata.files(name) or ():
            if not {"..", "__pycache__"} & set(file.parts):
                copy(Path(file.locate()), target / file)

    # An editable install lists none of its code, so ours is found the way an import finds it.
    for name in OWN_PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            raise importlib.metadata.PackageNotFoundError(name)
        copy_folder(Path(spec.origin).parent, target / name)
    version = importlib.metadata.version("reelsift")
    record = target / f"reelsift-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: reelsift\nVersion: {version}\n")
    (target / "sitecustomize.py").write_text(SITECUSTOMIZE)


def copy_interpreter(root: Path) -> None:
    interpreter, stdlib = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    packed_stdlib = root / sys.platlibdir / stdlib.name
    copy(interpreter, root / "bin/interpreter")
    copy_folder(stdlib, packed_stdlib, *UNNEEDED_IN_STDLIB)

    modules = [stdlib / file.relative_to(packed_stdlib) for file in packed_stdlib.rglob("*.so")]
    linked = subprocess.run(["ldd", interpreter, *modules], capture_output=True, text=True).stdout
    for library in map(Path, set(re.findall(r"=> (/.+) \(0x", linked))):
        if not GLIBC.match(library.name):
            copy(library, root / "lib" / library.name)

    (root / "bin/python").write_text(LAUNCHER)
    (root / "bin/python").chmod(0o755)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)


def copy_folder(source: Path, target: Path, *unneeded: str) -> None:
    ignore = shutil.ignore_patterns("__pycache__", *unneeded)
    shutil.copytree(source, target, ignore=ignore, ignore_dangling_symlinks=True)


def readable_by_all(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """YARN may unpack as one user and run tasks as another."""
    return member.replace(mode=0o755 if member.mode & 0o100 else 0o644, uid=0, gid=0, deep=False)


def pack(archive: Path, extras: Iterable[str]) -> None:
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        root, draft = Path(folder, "environment"), Path(folder, "draft")
        copy_packages(dependencies(extras), root / "packages")
        copy_interpreter(root)
        # Tasks cannot save bytecode there, so each would compile all that it imports.
        compileall.compile_dir(
            root,
            rx=re.compile(re.escape(str(root)) + ".*/tests/"),
            stripdir=folder,
            quiet=2,
            workers=0,
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
        )
        with tarfile.open(draft, "w:gz", compresslevel=1) as tar:
            tar.add(root, ".", filter=readable_by_all)
        os.replace(draft, archive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="the .tar.gz file to write")
    parser.add_argument("--extra", action="append", default=[], help="add an extra, such as emr")
    options = parser.parse_args()
    if not options.archive.name.endswith((".tar.gz", ".tgz")):
        parser.error("Hadoop goes by the name to unpack an archive: end it in .tar.gz")
    try:
        known = importlib.metadata.metadata("reelsift").get_all("Provides-Extra", [])
        if unknown := set(options.extra) - set(known):
            parser.error(f"no extra is called {min(unknown)}; choose from {', '.join(known)}")
        pack(options.archive.absolute(), options.extra)
    except importlib.metadata.PackageNotFoundError as error:
        parser.error(f"{error.name} is not installed for {sys.executable}; install it first")
    print(f"{options.archive}: {options.archive.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
