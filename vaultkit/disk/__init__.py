"""Reading and writing files, settings included."""
