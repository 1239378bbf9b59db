"""Measures the address check on generated bills: `python -m bench.address`."""

import argparse
import time
from collections import Counter, defaultdict
from statistics import mean

from bench.bills.cases import cases, photograph
from kyc_documents.address.reader import examine


def cpu_s(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def peer_cpu_s(photos: list[bytes]) -> float:
    """RapidOCR's own pipeline, with the same models on one thread. It only reads the text."""
    from rapidocr import RapidOCR

    options = {"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    engine = RapidOCR(params=options)
    engine(photos[0])
    return mean(cpu_s(engine, photo)[1] for photo in photos)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--peer", type=int, default=8, help="photos that RapidOCR reads as well")
    parser.add_argument("--pdf-only", action="store_true", help="skip the photos, which are slow")
    options = parser.parse_args()
    bills = cases(options.bills, options.seed)
    if not options.pdf_only:
        examine(photograph(bills[0].pdf, 0), bills[0].claim)  # loads the models
    counts, costs, photos = Counter(), defaultdict(list), []
    for case in bills:
        forms = {"PDF": case.pdf}
        if not options.pdf_only:
            forms["photo"] = photograph(case.pdf, case.number)
            photos.append(forms["photo"])
        for form, content in forms.items():
            examined, cost = cpu_s(examine, content, case.claim)
            passed, is_true = examined.verdict.status == "pass", case.fault is None
            costs[form].append(cost)
            counts[form, is_true, passed] += 1
            if passed != is_true:
                codes = ", ".join(examined.verdict.reason_codes) or "passed"
                print(f"bill {case.number}, {case.layout}, {form}, {case.fault or 'true'}: {codes}")
    layouts = len({case.layout for case in bills})
    countries = len({case.claim.address.country for case in bills})
    print(f"{len(bills)} bills in {layouts} layouts and {countries} countries")
    for form, spent in costs.items():
        true, wrong = (
            f"{counts[form, kind, True]} of {counts[form, kind, True] + counts[form, kind, False]}"
            for kind in (True, False)
        )
        print(f"{form:>5}: {true} true pass, {wrong} wrong pass, {mean(spent):.3f} CPU-s each")
    if options.peer and photos:
        ours, theirs = mean(costs["photo"][: options.peer]), peer_cpu_s(photos[: options.peer])
        print(f"First photos: {ours:.2f} CPU-s, RapidOCR {theirs:.2f}: {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
