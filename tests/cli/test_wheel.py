from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_the_package_and_no_other(tmp_path):
    """The build follows .gitignore, so a pattern there can drop a migration or a page's script."""
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as zipped:
        packed = {name for name in zipped.namelist() if ".dist-info/" not in name}
    files = (path for path in ROOT.glob("anyy/**/[!.]*") if "__pycache__" not in path.parts)
    assert packed == {path.relative_to(ROOT).as_posix() for path in files if path.is_file()}
    assert "anyy/ui/dashboard/index.html" in packed
