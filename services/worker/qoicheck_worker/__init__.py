"""Workers: the fit process, the loop that feeds it, and its local and Celery hosts."""

import logging

# A service sets up its own logs. On the command line and in Python, the result tells what happened.
logging.getLogger(__name__).addHandler(logging.NullHandler())
