"""The seven stages. Each has a `run` that can be repeated until it has ended its stage."""
