"""What users keep on disk: model folders, checkpoints, and the export from one to the other."""
