"""The commands. They parse and print; the work is in the functions that they call."""
