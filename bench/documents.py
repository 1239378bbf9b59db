"""Measures reading machine-readable zones beside peers, and the CPU of a whole application.

A folder of specimens holds images and `truth.json`: for each file's name, its `lines` and
`check_digits_valid`. Without one, fictional documents are drawn and photographed.
"""

import argparse
import io
import json
import random
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from bench.onboarding.latency import median_ms
from bench.onboarding.meter import cpu_ms_each
from kyc_cli import samples
from kyc_shared.application import Applicant
from tests.identity.specimens import PLAIN_FONT, card, on_a_table, random_zone, saved
from tests.support.stack import KYC, Stack, application

PHOTO_SIZES = {"scan": None, "12_megapixels": (4000, 3000), "48_megapixels": (8000, 6000)}
# PassportEye, printing what `kyc read-document --json` does. It needs Tesseract on the PATH.
PASSPORT_EYE = """
import json, sys, passporteye
for path in sys.argv[1:]:
    read = passporteye.read_mrz(path)
    lines = read.aux["raw_text"].replace(" ", "").split() if read else None
    print(json.dumps({"file": path, "mrz": lines, "check_digits_valid": bool(read and read.valid)}))
"""


def draw_specimens(folder: Path, count: int, seed: int, font: Path) -> None:
    """Photos on a table and small scans. One in six has a birth date that was altered."""
    chance, truth = random.Random(seed), {}
    for index in range(count):
        lines, valid = random_zone(chance), index % 6 != 5
        if not valid:
            at = 1 if len(lines) == 3 else 14
            wrong = (int(lines[1][at]) + chance.randint(1, 9)) % 10
            lines[1] = f"{lines[1][:at]}{wrong}{lines[1][at + 1 :]}"
        page = card(lines, ["Surname", "SPECIMEN", "Authority: Specimen office"], font=font)
        if index % 5 < 3:
            page = on_a_table(page, chance)
        else:
            page.thumbnail((chance.randint(320, 700),) * 2)
        (folder / f"{index}.jpg").write_bytes(saved(page, quality=chance.randint(55, 90)))
        truth[f"{index}.jpg"] = {"lines": lines, "check_digits_valid": valid}
    (folder / "truth.json").write_text(json.dumps(truth))


def run(command: list[str], files: list[Path]) -> tuple[list[dict], float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([*command, *files], capture_output=True, text=True, check=True)
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return [json.loads(line) for line in done.stdout.splitlines()], cpu_s


def score(command: list[str], folder: Path) -> dict[str, object]:
    """The cost of starting is left out, by taking away a run on one file."""
    truth = json.loads((folder / "truth.json").read_text())
    files = [folder / name for name in truth]
    (_, one_s), (results, all_s) = run(command, files[-1:]), run(command, files)
    pairs = list(zip(truth.values(), results, strict=True))
    valid = [read["mrz"] == true["lines"] for true, read in pairs if true["check_digits_valid"]]
    invalid = [read["check_digits_valid"] for true, read in pairs if not true["check_digits_valid"]]
    return {
        "every_character_right": f"{sum(valid)} of {len(valid)}",
        "invalid_reported_valid": f"{sum(invalid)} of {len(invalid)}",
        "cpu_s": round((all_s - one_s) / (len(files) - 1), 3),
    }


def photographed(size: tuple[int, int] | None, chance: random.Random) -> tuple[dict, dict]:
    declared = application()
    files = samples.documents(Applicant(**declared["applicant"]))
    if size:
        page, face = (Image.open(io.BytesIO(files[p])) for p in ("identity_document", "selfie"))
        photo = on_a_table(page, chance, share=0.85).resize(size)
        files["identity_document"] = saved(photo, quality=90)
        files["selfie"] = saved(face.resize((3000, 4000)), quality=90)
    return declared, files


def whole_applications(folder: Path, count: int) -> dict[str, object]:
    """CPU seconds of every process, Kafka and Postgres included, up to the opened account."""
    subprocess.run([*KYC, "samples", folder / "samples"], check=True, stdout=subprocess.DEVNULL)
    chance, figures = random.Random(1), {}
    with Stack(folder / "stack", "--list", folder / "samples/demo-list.csv") as stack:
        median_ms(stack, [photographed(None, chance) for _ in range(4)])
        for name, size in PHOTO_SIZES.items():
            drawn = [photographed(size, chance) for _ in range(count)]
            with cpu_ms_each(stack.info["pids"], count) as spent:
                median_ms(stack, drawn)
            figures[name] = {
                "all": sum(spent.values()) / 1000,
                "identity": spent["identity"] / 1000,
            }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specimens", nargs="?", type=Path)
    parser.add_argument("--count", type=int, default=120, help="of documents to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--font", type=Path, default=PLAIN_FONT, help="for drawn zones: OCR-B")
    parser.add_argument("--passporteye", metavar="PYTHON", help="a Python that has it installed")
    parser.add_argument("--applications", type=int, default=8, help="of each size; 0 skips them")
    options = parser.parse_args()
    readers = {"kycflow": [*KYC, "read-document", "--json"]}
    if options.passporteye:
        readers["passporteye"] = [*shlex.split(options.passporteye), "-c", PASSPORT_EYE]
    with tempfile.TemporaryDirectory(prefix="kyc-bench-") as name:
        folder = Path(name)
        if not options.specimens:
            draw_specimens(folder, options.count, options.seed, options.font)
        for reader, command in readers.items():
            print(json.dumps({reader: score(command, options.specimens or folder)}), flush=True)
        if options.applications:
            print(json.dumps(whole_applications(folder, options.applications)))


if __name__ == "__main__":
    main()
