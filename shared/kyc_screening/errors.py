"""The library's one fault."""


class BadInput(ValueError):
    """A file or value cannot be used. The message names the place and the cause."""

    list_name: str | None = None  # the list that a refused file was meant to be, if that is clear
