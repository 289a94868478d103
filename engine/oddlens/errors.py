"""The two ways in which work ends early without being a bug."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and is fit to show to the user."""


class Cancelled(BaseException):
    """The user stopped the job. Not an `Exception`, so that no handler of failures swallows it."""
