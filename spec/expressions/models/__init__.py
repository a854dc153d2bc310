"""Formulas, and the calls by which an estimate reads a model."""
