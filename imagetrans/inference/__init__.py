"""Using a trained run: translating pictures of any size, and exporting."""
