"""Early warnings, from git and from an AI editor. Any of them can be bypassed; `check` cannot."""
