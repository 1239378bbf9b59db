"""Why a document could not be used, in an analyst's words."""

_REASONS = {
    "report_empty": "the file holds no text",
    "report_illegible": "its pages are pictures in which no text could be read",
    "report_not_utf8": "its text is not UTF-8; save it as UTF-8",
    "report_refused": "it does not exist, or you may not read it",
    "report_missing": "the file cannot be opened",
    "report_erased": "it has been erased",
    "reader_failed": "the reader failed on it",
    "file_type_unsupported": "it is not a PDF, HTML, docx, xlsx, CSV or text file",
    "file_too_large": "it is larger than 100 MB",
    "file_too_many_pages": "it has more than 5,000 pages",
    "file_password_protected": "it is locked with a password",
    "file_damaged": "the file is damaged or incomplete",
    "file_too_complex": "reading it took more time or memory than is allowed",
    "model_away": "the model's server was away",
    "model_failed": "the model gave no usable answer",
}


def in_words(code: str) -> str:
    return _REASONS.get(code, code.replace("_", " "))
