"""Workers: the fit process, the loop that feeds it, and its local and Celery hosts."""
