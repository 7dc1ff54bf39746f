class ImagetransError(Exception):
    """Bad input or a failed run. The message is one line that names the cause."""
