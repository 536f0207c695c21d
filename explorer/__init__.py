"""Injector Explorer: CFD surrogates that answer at once and say how far to trust them.

The Python interface is `explorer.api`.
"""

__version__ = "0.1.0"
