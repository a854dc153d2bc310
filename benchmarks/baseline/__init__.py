"""The DriftWatch experiments as a plain loop, to time `prereg run` against and to test it with.

It follows the study's protocol and docs/temporal.md, and shares no code with the product.
"""
