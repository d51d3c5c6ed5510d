"""Run background work, on the server's threads or on Celery workers."""
