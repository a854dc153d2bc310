"""What makes a cell the same cell, and the state of each planned one."""
