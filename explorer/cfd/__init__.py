"""Designs of experiments and OpenFOAM set-ups: designs in, cases out."""
