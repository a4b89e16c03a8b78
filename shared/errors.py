"""Errors that are a user's to read: one sentence that names the cause, and no traceback."""


class SitekbError(Exception):
    """The work cannot go on, and trying again at once would not help."""


class SettingsError(SitekbError):
    """An address, option, setting or file that the user gave is wrong."""
