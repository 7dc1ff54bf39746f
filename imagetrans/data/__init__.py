"""Picture files, data sets and augmentation."""
