"""Errors whose message is one line that names the cause and says what to do."""


class HopciteError(Exception):
    """A failure that the user can act on. The command line exits with 1."""


class UsageError(HopciteError, ValueError):
    """The call itself is wrong. The command line exits with 2."""


class StoreError(HopciteError):
    """The index cannot be opened, read or written."""


class ModelError(HopciteError):
    """A model cannot be loaded or called."""


class UnreadableError(HopciteError):
    """One file cannot be read; the message is the reason shown beside its name."""


class MissingExtraError(HopciteError, ImportError):
    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(install_hint(feature, extra))


def install_hint(feature: str, extra: str) -> str:
    return f'{feature} needs the {extra} extra: run pip install ".[{extra}]" in a clone of hopcite'
