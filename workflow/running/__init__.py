"""Running the cells that questions need."""
