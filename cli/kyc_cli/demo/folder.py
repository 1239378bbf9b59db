"""The demo's own data folder."""

import shutil
from pathlib import Path

from kyc_cli.stack.folder import lock
from kyc_shared.errors import Conflict
from kyc_shared.settings import data_dir

MARK = "made-by-kyc-demo"


def emptied() -> Path:
    """The folder, cleared of the last demo. One that the demo did not make is left alone."""
    outer = data_dir()
    # After the demo's advice to point KYC_DATA_DIR at its folder, that is the folder itself.
    folder = outer if (outer / MARK).exists() else outer / "demo"
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise Conflict(f"{folder} holds other files. Set KYC_DATA_DIR to another folder.")
    with lock(folder) as held:
        (folder / MARK).write_text("`kyc demo` empties this folder each time it starts.\n")
        for path in set(folder.iterdir()) - {Path(held.name), folder / MARK}:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    return folder
