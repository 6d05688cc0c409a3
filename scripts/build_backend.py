"""How pip builds shdrift, as it does for the pre-commit hook: with maturin, and a new enough Rust.

maturin fetches Rust, through puccinialin, only where there is none. Most distributions have one
that is too old, so this does the same for those.
"""

import os
import re
import subprocess
from pathlib import Path

import maturin
from maturin import build_sdist, get_requires_for_build_sdist  # noqa: F401


def get_requires_for_build_wheel(config_settings=None):
    return [] if _has_usable_rust() else ["puccinialin"]


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    if not _has_usable_rust():
        from puccinialin import setup_rust

        # This may name the old version.
        os.environ.pop("RUSTUP_TOOLCHAIN", None)
        os.environ.update(setup_rust())
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def _has_usable_rust():
    try:
        answer = subprocess.run(["cargo", "--version"], capture_output=True, text=True).stdout
    except OSError:
        return False
    manifest = Path("Cargo.toml").read_text(encoding="utf-8")
    return _version_after("cargo ", answer) >= _version_after('rust-version = "', manifest)


def _version_after(label, text):
    found = re.search(re.escape(label) + r"(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else (0, 0)
