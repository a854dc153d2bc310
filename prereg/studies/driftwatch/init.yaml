# For `prereg init`, which does not copy this file.
editor_guard: true  # this study's lock is defined by it, so `--hooks` includes it
