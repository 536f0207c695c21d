"""How long work reports to whoever waits for it."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # fraction done, what is happening
