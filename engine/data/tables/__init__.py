"""The one reader of tables: files as people save them, to columns that know where they are from."""
