"""The faults that every part of the product shares."""


class KycError(Exception):
    """A fault whose message is fit to show to the person who caused it or must fix it."""


class NotFound(KycError):
    """The thing does not exist, or belongs to another tenant."""


class Conflict(KycError):
    """The request is well formed, but the thing's present state forbids it."""


class Forbidden(KycError):
    """The caller is known, but may not do this."""


class Unauthenticated(KycError):
    """The caller is not known."""


class Invalid(KycError):
    """The input breaks a rule."""


class TooLarge(KycError):
    """The input is past a stated limit."""


class UnsupportedType(KycError):
    """The input is a kind of file that is not accepted."""


class Unavailable(KycError):
    """Something that the work needs is away for now; the same work may succeed later."""
