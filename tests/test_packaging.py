"""What users install holds the whole package, and nothing else."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def build(target, source, folder):
    command = "-m", "hatchling", "build", "--target", target, "--directory", folder
    subprocess.run([sys.executable, *command], cwd=source, check=True)
    [archive] = folder.iterdir()
    return archive


def test_a_wheel_built_from_the_sdist_holds_every_file_of_the_package(tmp_path):
    shutil.unpack_archive(build("sdist", ROOT, tmp_path / "sdist"), tmp_path / "source")
    [source] = (tmp_path / "source").iterdir()
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {
        file.relative_to(ROOT).as_posix()
        for file in (ROOT / "skdtx").rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
