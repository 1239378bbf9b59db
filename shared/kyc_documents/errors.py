"""The faults of reading a file. Their messages never hold anything that the file says."""


class Unreadable(Exception):
    """The file cannot be used. The reason code tells its sender what to send instead."""

    def __init__(self, reason_code: str) -> None:
        super().__init__(reason_code)
        self.reason_code = reason_code


class DecoderFault(Exception):
    """A fault in the reader or its installation, not in the file."""
