"""Validates fleet CSV deliveries and loads them into SQL."""
