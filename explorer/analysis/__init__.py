"""From models to answers: sweeps, and how far a design can be trusted."""
