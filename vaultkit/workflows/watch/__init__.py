"""The vault running by itself: the watch loop, scheduled tasks and the service."""
