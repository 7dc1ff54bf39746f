"""Finding translations: over pieces and tags, or over whole words under guides."""
