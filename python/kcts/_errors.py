"""What is raised in place of a verdict."""


class Weak(AssertionError):
    """The tolerance is so loose that a grossly wrong answer would pass too."""


class BadReference(ValueError):
    """The reference raised, used an operator that has no rule, or does not fit the outputs."""
