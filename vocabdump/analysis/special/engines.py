"""What each engine does with a model's stop tokens."""

from vocabdump.analysis.special.model import Model


def who_runs_on(model: Model, id: int) -> str:
    """Say which engines do not stop at a token that is not among the stop ids."""
    if model.vocab.format == "gguf":
        return "So llama.cpp does not stop there."
    if id == model.facts.role_id("eos"):
        return (
            "So generate() in transformers does not stop there. vLLM does, because it also stops "
            "at the tokenizer's eos."
        )
    return "So neither transformers nor vLLM stops there."
