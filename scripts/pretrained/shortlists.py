"""Write the shipped models' shortlists, as `lasyn graft` would from all the training text."""

from trial import Trial, shipped

from lasyn.grafting.shortlist import PieceCounts, learn_shortlist
from lasyn.storage.model_folder import find_model
from lasyn.storage.shortlist_file import write_shortlist
from lasyn.text.lines import read_lines

if __name__ == "__main__":
    trial = Trial(__doc__)
    for language in trial.languages:
        model = shipped(language)._model
        vocabulary, embeddings = model.vocabulary, model.backbone.embeddings  # type: ignore[attr-defined]
        counts = PieceCounts(vocabulary, len(embeddings))
        for corpus in ("news", "tatoeba"):
            prefix = trial.data / f"en-{language}" / f"{corpus}.train"
            sources = map(vocabulary.encode_source, read_lines(f"{prefix}.en"))
            targets = map(vocabulary.encode, read_lines(f"{prefix}.{language}"))
            counts.add(zip(sources, targets, strict=True))
        pieces = learn_shortlist(counts, embeddings)
        assert pieces, "no short list covers the text"
        folder = find_model(f"t5-small-en-{language}", ["graft.json"])
        write_shortlist(folder, pieces, len(embeddings))
        print(f"{folder}: {len(pieces):,} of {len(embeddings):,} pieces")
