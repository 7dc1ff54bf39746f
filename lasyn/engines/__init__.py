"""The two kinds of model behind a `Translator`, and the way from lines to sentences and back."""
