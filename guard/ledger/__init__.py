"""The record of what was run: events, their hash chain, and the journal under .git."""
