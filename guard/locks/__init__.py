"""The locks that exist: their tags, records, pins and timestamps."""
