"""Tiny encoders of several kinds, each against the whole model as transformers runs it on the whole sentence."""

import hashlib
import string

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from pyro_embedalign import load, train
from pyro_embedalign.pretrained.encoder import Encoder
from pyro_embedalign.pretrained.masked_lm import Filler
from pyro_embedalign.pretrained.splitting import Splitter
from tests.tiny import PAIRS, as_guide

SENTENCE = ["the", "cat", "zebu", "cat", ",", "the", "dog"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 8}
GEMMA = {"head_dim": 8, "num_key_value_heads": 1}


def modernbert_tokenizer():
    """Byte-level pieces, and no space before the first word, whatever `add_prefix_space` says."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    special = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]", "mask_token": "[MASK]"}
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=list(special.values()), initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator(["the cat", "cat dog", "dog the"], trainer)
    template = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)])
    backend.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=True), template])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special)


def gemma_tokenizer(*more_merges):
    merges = [("▁", "c"), ("a", "t"), ("▁c", "at"), ("t", "h"), ("th", "e"), ("▁", "the"), *more_merges]
    pieces = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *"▁,", *string.ascii_lowercase, *map("".join, merges)]
    vocabulary = {piece: k for k, piece in enumerate(pieces)}
    return transformers.GemmaTokenizer(vocab=vocabulary, merges=merges, add_bos_token=True)


def xlmr_tokenizer():
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁the", "▁cat", *"▁,", *string.ascii_lowercase]
    return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])


def bert_tokenizer():
    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", ",", *letters, *(f"##{x}" for x in letters)]
    return transformers.BertTokenizerFast(vocab={piece: k for k, piece in enumerate(pieces)})


KINDS = {
    "modernbert": (modernbert_tokenizer, {"cls_token_id": 1, "sep_token_id": 2}),
    "gemma": (gemma_tokenizer, GEMMA),
    "gemma3_text": (gemma_tokenizer, GEMMA | {"use_bidirectional_attention": True}),
    "xlm-roberta-xl": (xlmr_tokenizer, {}),
    "megatron-bert": (bert_tokenizer, {}),
    "xlm-roberta": (xlmr_tokenizer, {}),
    "bert": (bert_tokenizer, {}),
}


def build(kind, folder, auto=AutoModel):
    make_tokenizer, options = KINDS[kind]
    tokenizer = make_tokenizer()
    tokenizer.save_pretrained(folder)
    ids = {"pad_token_id": tokenizer.pad_token_id, "bos_token_id": 1, "eos_token_id": 2}
    torch.manual_seed(0)
    network = auto.from_config(AutoConfig.for_model(kind, vocab_size=len(tokenizer), **SIZES, **ids, **options))
    for weight in network.parameters():
        weight.data.normal_(std=0.3)  # the norms' too
    network.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("layers", [1, 3, 4])
@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_pieces_and_states_are_those_of_the_whole_model(kind, layers, tmp_path):
    name = build(kind, tmp_path)
    tokenizer, ours = AutoTokenizer.from_pretrained(name), Encoder(name, layers).eval()
    inputs = tokenizer(" ".join(SENTENCE), return_tensors="pt")
    outputs = AutoModel.from_pretrained(name)(inputs["input_ids"], output_hidden_states=True)
    whole = [*outputs.hidden_states[:-1], outputs.last_hidden_state]  # some versions list the last before its norm

    pieces = ours.pieces_of(SENTENCE)
    assert ours.before + sum(pieces, []) + ours.after == inputs["input_ids"][0].tolist()
    assert ["".join(tokenizer.convert_ids_to_tokens(own)).lstrip("Ġ▁").replace("#", "") for own in pieces] == SENTENCE

    sizes, text = list(map(len, pieces)), [SENTENCE * 2, SENTENCE]  # the second is padded
    expected = torch.cat([whole[1], whole[layers]])[:, 1 : 1 + sum(sizes)]
    assert_close(ours.pieces(text, [1, layers])[1].states, expected)
    assert_close(ours(text)[1], torch.stack([own.mean(0) for own in expected[1].split(sizes)]))


@pytest.mark.parametrize("kind", KINDS)
def test_the_revision_is_of_all_weights_of_the_cut_network(kind, tmp_path):
    """Saved models hold this digest, which takes in a final norm though that is skipped."""
    name, digest = build(kind, tmp_path), hashlib.sha256()
    for key, weight in sorted(AutoModel.from_pretrained(name).named_parameters()):
        if not key.startswith("pooler") and not {"2", "3"} & set(key.split(".")):
            digest.update(weight.detach().flatten()[:: 1 + weight.numel() // 4096].numpy().tobytes())
    assert Encoder(name, 2).revision.startswith(digest.hexdigest()[:12])


@pytest.mark.parametrize("kind", ["modernbert", "gemma"])
def test_every_token_gets_a_piece_and_none_is_special(kind, tmp_path):
    ours = Encoder(build(kind, tmp_path), 1)
    pieces = ours.pieces_of(["", "\u200b", "\udc80", "x" * 10_000, "a b", ours.tokenizer.mask_token, "😀"])
    assert len(pieces) == 7 and all(pieces) and ours.tokenizer.mask_token_id not in sum(pieces, [])


def test_a_piece_across_a_space_is_kept_unless_it_leaves_a_token_with_none():
    tokenizer = gemma_tokenizer((",", "▁"), (",▁", "a"))

    def split(*tokens):
        return list(map(tokenizer.convert_ids_to_tokens, Splitter(tokenizer).in_sentence(tokens)))

    assert split(",", "ab") == [[",▁a"], ["b"]]
    assert split(",", "a") == [[","], ["▁", "a"]]


@pytest.mark.parametrize("position, masked, space", [(0, "[MASK] cat", ""), (1, "the[MASK]", "Ġ")])
def test_a_substitute_has_the_space_of_its_place(position, masked, space, tmp_path):
    name = build("modernbert", tmp_path, AutoModelForMaskedLM)
    tokenizer, network = AutoTokenizer.from_pretrained(name), AutoModelForMaskedLM.from_pretrained(name)
    words = ["dog", "cat"]

    def guess(text):
        log_probs = network(**tokenizer(text, return_tensors="pt")).logits[0, 1 + position].log_softmax(-1)
        return log_probs[tokenizer.convert_tokens_to_ids([space + word for word in words])].detach()

    filler = Filler(name, torch.device("cpu"))
    filler(["the", "cat"], 1 - position, words)  # it remembers their pieces
    assert_close(filler(["the", "cat"], position, words), guess("the cat") + 0.5 * guess(masked))


def test_an_encoder_without_its_final_norm_is_tuned_and_saved(tmp_path):
    guide = [*as_guide(build("modernbert", tmp_path / "encoder")), "guide.layers=2", "guide.tune=0.5"]
    aligner = train(PAIRS, settings=["dim=8", "trainer.epochs=2", "directions=forward", *guide], progress=False)
    aligner.save(tmp_path / "model")
    assert_close(load(tmp_path / "model").embed(["a b"])[0].mean, aligner.embed(["a b"])[0].mean)
