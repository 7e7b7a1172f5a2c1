"""Names of features that are not words at home."""


class NumberedFeature(str):
    """The name of a feature whose key is a whole number, as in River's generators.

    It is text everywhere else, but River's models get the number, so that `Discard(0)` does as at home.
    """
