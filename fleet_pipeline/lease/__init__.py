"""The lease import: a company's whole-fleet snapshot becomes one stock document per vehicle."""
