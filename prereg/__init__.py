"""Lock a study plan with a git tag, run it, and compute its verdicts from the locked plan."""

import os

__version__ = "0.1.0"

# In a checkout the source folders sit beside this one; a wheel has them inside it.
if not os.path.exists(os.path.join(__path__[0], "cli.py")):
    __path__.append(os.path.dirname(__path__[0]))
