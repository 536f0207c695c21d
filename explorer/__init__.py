"""Injector Explorer: CFD surrogates that answer at once and say how far to trust them."""
