"""Reading data files into tables and streams."""
