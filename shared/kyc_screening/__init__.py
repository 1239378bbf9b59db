"""List readers and the name matcher. A plain library: no Kafka, no SQL.

screener = Screener([read_list("sdn/")])
hits = screener.screen(Subject("Ada Example", date_of_birth=date(1970, 1, 31)))
"""

from kyc_screening.errors import BadInput
from kyc_screening.matching.screener import Screener, SubjectIndex, compare
from kyc_screening.model import Birth, Entry, Hit, Identifier, Name, PartMatch, Subject
from kyc_screening.readers import read_list
from kyc_screening.readers.ftm import read_delta
from kyc_screening.reference import matcher_version
from kyc_screening.watchlist import Watchlist

__all__ = [
    "BadInput",
    "Birth",
    "Entry",
    "Hit",
    "Identifier",
    "Name",
    "PartMatch",
    "Screener",
    "Subject",
    "SubjectIndex",
    "Watchlist",
    "compare",
    "matcher_version",
    "read_delta",
    "read_list",
]
