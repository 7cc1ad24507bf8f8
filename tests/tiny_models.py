"""Small random models with tokenizers trained on the spot, so that most tests need no download."""

from functools import cache

import torch
import transformers
import wordfreq
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from tokenizers.trainers import BpeTrainer

END = "<|endoftext|>"
SMALL = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}


@cache
def common_words():
    sizes = {"en": 3000, "es": 300, "it": 300}
    words = [word for language, n in sizes.items() for word in wordfreq.top_n_list(language, n)]
    return [*words, "él", "ella", "lui", "lei"]


def train_bpe(tokenizer, specials, alphabet):
    lines = [f"{word.capitalize()} {word}." for word in common_words()[:100]]
    lines.append(" ".join(common_words()))
    trainer = BpeTrainer(
        vocab_size=8000, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(lines, trainer)


def byte_tokenizer():
    """Like GPT-2's: a space belongs to the next token, and no start token is added."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    train_bpe(tokenizer, [END], pre_tokenizers.ByteLevel.alphabet())
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=END, eos_token=END
    )


def metaspace_tokenizer():
    """Like Llama's: the first word has a space marker too, and a start token is added."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    tokenizer.decoder = decoders.Metaspace(prepend_scheme="first")
    train_bpe(tokenizer, ["<unk>", "<s>", "</s>"], [chr(code) for code in range(33, 127)])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", unk_token="<unk>"
    )


def wordpiece_tokenizer():
    """Like uncased BERT's, but it keeps accents."""
    specials = {
        f"{name}_token": f"[{name.upper()}]" for name in ["pad", "unk", "cls", "sep", "mask"]
    }
    letters = [*map(chr, range(33, 127)), *"áéíóúàèìòùñ"]
    pieces = [*specials.values(), *letters, *(f"##{c}" for c in letters), *common_words()]
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials)


def build(family, tokenizer, *, masked=False, seed=0, **settings):
    """A random network of a transformers family, with weights large enough to tell inputs apart."""
    settings = {
        "vocab_size": len(tokenizer),
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
        "initializer_range": 0.2,
        **SMALL,
        **settings,
    }
    config = transformers.AutoConfig.for_model(family, **settings)
    auto = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    torch.manual_seed(seed)
    return auto.from_config(config).eval()


def save(folder, network, tokenizer):
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
